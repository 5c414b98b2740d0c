#include <xxhash.h>
#include <bit>
#include <cmath>

#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

// From parsed cells to examples. All of it is part of the stored format.

namespace {

bool comes_up_heads(std::uint64_t hash, std::uint64_t noise) {
  return XXH3_64bits_withSeed(&noise, sizeof noise, hash) % 2 == 0;
}

/// A third of the histories in training end early, as those of a model that is not told of every row do.
std::span<const Event> perhaps_stale(std::span<const Event> events, std::uint64_t noise) {
  const std::uint64_t random = XXH3_64bits(&noise, sizeof noise);
  return random % 3 == 0 ? events.first(random / 3 % (events.size() + 1)) : events;
}

std::int32_t word_of(double number) { return std::bit_cast<std::int32_t>(static_cast<float>(number)); }

std::int32_t scaled(double number, double center, double spread) {
  return word_of(std::clamp((compressed(number) - center) / spread, -kMostSpreads, kMostSpreads));
}

/// `upper_bound` would branch, and guess wrong half of the time.
size_t count_up_to(std::span<const double> ascending, double number) {
  size_t first = 0, count = ascending.size();
  for (; count > 1; count -= count / 2) first += count / 2 * (ascending[first + count / 2 - 1] <= number);
  return first + (count == 1 && ascending[first] <= number);
}

void add_buckets(const Column& column, double number, Example& example) {
  example.push_back(static_cast<std::int32_t>(Column::kFirstBucket + count_up_to(column.edges, number)));
  if (column.role != Column::Role::time) return;
  const auto hour = (static_cast<int64_t>(std::floor(number / 3600)) % kHoursInWeek + kHoursInWeek) % kHoursInWeek;
  for (const int64_t own : {hour % 24, 24 + hour / 24})
    example.push_back(static_cast<std::int32_t>(Column::kFirstBucket + column.buckets() + own));
}

/// The row of a value, as things stood at that moment.
std::int32_t row_of(const Column& column, std::optional<size_t> known, const std::optional<Moment>& moment) {
  const bool is_unknown = !known || (moment && column.needed > 0 && *moment <= column.since[*known]);
  return static_cast<std::int32_t>(is_unknown ? Column::kUnknown : column.first_value() + *known);
}

}  // namespace

void HistoryWriter::operator()(std::span<const Event> events, Example& example,
                               const std::optional<Moment>& moment) const {
  const Column& items = schema_.columns[item_];
  for (size_t place = 0; std::cmp_less(place, schema_.history); ++place) {
    const Event event = place < events.size() ? events.rbegin()[static_cast<int64_t>(place)] : Event();
    example[at_.outcomes + place] = word_of(event.outcome);
    example[at_.history + place] = row_of(items, items.find(event.item, ""), moment);
  }
}

Examples Reader::encode(const Chunk& chunk, const Circumstances& circumstances) const {
  const auto& [events, order, noise, mean_weight] = circumstances;
  const ExampleLayout at(schema_);
  const HistoryWriter set_history(schema_);
  Examples examples(chunk.size());
  std::vector<std::optional<Moment>> moments(chunk.size());
  const size_t usual_ids = schema_.columns.size() + at.outcomes;
  std::vector<Event> listed;
  for (size_t row = 0; row < chunk.size(); ++row) {
    if (!chunk.is_sound(row)) continue;
    Example& example = examples[row];
    example.reserve(at.ids + std::min(usual_ids, 2 * schema_.columns.size()));
    example.resize(at.ids);
    if (order) moments[row] = order->moment_of(chunk.places[row], times[row]);
    example[at.weight] = word_of(weights[row] / mean_weight);
    for (size_t i = 0; i < labels_.size(); ++i) example[at.targets + i] = word_of(labels(row)[i]);
    if (schema_.is_two_tower())
      example[at.targets] = word_of(static_cast<double>(features[item_].values(row)[0] >> 40));
    if (!schema_.history_from.empty()) {
      listed.clear();
      for (const std::uint64_t item : features.back().values(row)) listed.push_back({.item = item, .outcome = 1});
      set_history(listed, example, moments[row]);
    } else if (events && schema_.history > 0 && !features[user_].values(row).empty()) {
      const std::span own = events->before(features[user_].values(row)[0], times[row]);
      set_history(noise && has_record(schema_) ? perhaps_stale(own, *noise + chunk.places[row].ordinal) : own, example,
                  moments[row]);
    }
  }
  // Most values had their rows before all of these came, and so need no look at when that was.
  std::optional<Moment> earliest;
  for (const std::optional<Moment>& moment : moments)
    earliest = moment && (!earliest || moment < earliest) ? moment : earliest;
  // A column at a time, so that its vocabulary stays in the cache.
  for (size_t i = 0, first_number = 0; i < schema_.columns.size(); first_number += schema_.columns[i++].numbers()) {
    const Column& column = schema_.columns[i];
    const size_t settled = earliest ? std::ranges::lower_bound(column.since, *earliest) - column.since.begin() : 0;
    for (size_t row = 0; row < chunk.size(); ++row) {
      features[i].look_ahead(column.vocabulary, row);
      Example& example = examples[row];
      if (example.empty()) continue;
      const size_t before = example.size();
      if (const std::span numbers = features[i].numbers(row); !numbers.empty()) {
        if (column.role == Column::Role::number)
          example[first_number] = scaled(numbers[0], column.center, column.spread);
        for (size_t j = 0; j < column.centers.size(); ++j)
          example[first_number + j] = scaled(numbers[j], column.centers[j], column.spreads[j]);
        add_buckets(column, numbers[0], example);
      }
      for (size_t j = 0; const std::uint64_t hash : features[i].values(row)) {
        const std::optional<size_t> known = column.find(hash, features[i].texts(row)[j++]);
        const bool passes_for_unknown = known && noise && *known >= column.first_newcomer &&
                                        comes_up_heads(hash + i, *noise + chunk.places[row].ordinal);
        example.push_back(passes_for_unknown ? Column::kUnknown
                                             : row_of(column, known, known < settled ? std::nullopt : moments[row]));
      }
      if (example.size() == before) example.push_back(Column::kMissing);
      example[at.lengths + i] = static_cast<std::int32_t>(example.size() - before);
    }
  }
  return examples;
}

}  // namespace ramie::detail::tabular
