#include "libs/tabular/reader.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace ramie::detail::tabular {

std::vector<std::string> names_of(const Schema& schema, const Extras& extras) {
  std::vector<std::string> names;
  std::ranges::transform(schema.columns, std::back_inserter(names), &Column::name);
  if (!schema.history_from.empty()) names.push_back(schema.history_from);
  if (extras.has_labels) std::ranges::transform(schema.labels, std::back_inserter(names), &Label::column);
  std::ranges::remove_copy(std::array{extras.weight, extras.time}, std::back_inserter(names), "");
  std::ranges::copy(extras.kept, std::back_inserter(names));
  return names;
}

Reading reading_for(const Schema& schema, const Logs& logs, const Listener& listener) {
  Reading reading{logs, listener, names_of(schema, {true}), schema.header, schema.decimal};
  if (logs.format.empty()) reading.logs.format = schema.format;
  return reading;
}

Moment Order::moment_of(const Place& place, double time) const {
  constexpr std::uint64_t kScrambler = 0xd1342543de82ef95;
  return {time, static_cast<std::uint64_t>(place.ordinal) * (is_by_label ? kScrambler : 1)};
}

Reader::Reader(const Schema& schema, Extras extras)
    : features(schema.columns.size() + !schema.history_from.empty()),
      schema_(schema),
      extras_(std::move(extras)),
      first_label_(features.size()),
      user_(schema.position_of(schema.user)),
      item_(schema.position_of(schema.item)) {
  for (const Label& label : std::span(schema.labels).first(extras_.has_labels ? schema.labels.size() : 0))
    labels_.emplace_back(label);
}

double Reader::time_of(const Chunk& chunk, size_t row) const {
  const Place& place = chunk.places[row];
  if (extras_.time.empty())
    return schema_.is_sequential() ? extras_.first_time + static_cast<double>(place.ordinal) : 0;
  const std::string_view cell = chunk.columns[time_position()][row];
  if (const std::optional<double> number = count_in(cell, place.decimal))
    return schema_.is_sequential() ? seconds_from_unix(*number) : *number;  // A stored history meets other files.
  const Time written = require_time(extras_.time, cell, schema_.time_order);
  return written.local - written.offset;
}

bool Reader::is_positive(const Chunk& chunk, size_t row) const {
  return labels_.empty() || labels_[0](label_cell(chunk, row, 0), chunk.places[row].decimal) > 0;
}

void Reader::read(Chunk& chunk) {
  for (size_t i = 0; i < schema_.columns.size(); ++i) features[i].parse(schema_.columns[i], chunk, i);
  if (!schema_.history_from.empty())
    features.back().parse(
        {.name = schema_.history_from, .role = Column::Role::bag, .separator = schema_.history_separator}, chunk,
        schema_.columns.size());
  targets_.resize(chunk.size() * labels_.size());
  weights.assign(chunk.size(), 1);
  times.resize(chunk.size());
  chunk.for_each_sound([&](size_t row) { read_extras(chunk, row); });
}

void Reader::read_extras(const Chunk& chunk, size_t row) {
  const Decimal decimal = chunk.places[row].decimal;
  for (size_t i = 0; i < labels_.size(); ++i)
    targets_[row * labels_.size() + i] = labels_[i](label_cell(chunk, row, i), decimal);
  if (!labels_.empty() && std::ranges::all_of(labels(row), [](float label) { return std::isnan(label); }))
    throw BadRow(schema_.labels[0].column, "the label is missing");
  if (!extras_.weight.empty()) {
    const std::string_view cell = chunk.columns[time_position() - 1][row];
    weights[row] = static_cast<float>(require_number(extras_.weight, cell, decimal));
    if (weights[row] < 0 || std::isinf(weights[row]))
      throw BadRow(extras_.weight, in_quotes(cell) + " cannot be a weight");
  }
  times[row] = time_of(chunk, row);
  for (const size_t i : {user_, item_}) {
    if (schema_.is_two_tower() && features[i].values(row).empty())
      throw BadRow(schema_.columns[i].name, "the id is missing");
  }
}

std::optional<Event> Reader::event(const Chunk& chunk, size_t row) const {
  const float label = labels_.empty() ? 1 : labels(row)[0];
  if (features[user_].values(row).empty() || features[item_].values(row).empty() || std::isnan(label)) return {};
  const bool is_number = !labels_.empty() && schema_.labels[0].is_number();
  const float outcome = is_number ? std::copysign(std::clamp(std::abs(label), 1e-3f, 2.0f), label) : 2 * label - 1;
  return Event{features[user_].values(row)[0], features[item_].values(row)[0], times[row],
               static_cast<std::uint32_t>(chunk.places[row].ordinal), outcome};
}

Events events_in(Log& log, const Schema& schema, const Extras& extras, const Events& earlier) {
  Events::Writer events(earlier);
  Reader reader(schema, extras);
  log.for_each([&](Chunk& chunk) {
    reader.read(chunk);
    chunk.for_each_sound([&](size_t row) {
      if (const std::optional<Event> event = reader.event(chunk, row)) events.add(*event);
    });
  });
  return events.finish();
}

std::optional<bool> Holdout::has(const Chunk& chunk, size_t row, const Reader& reader) const try {
  if (from_time) return chunk.is_sound(row) ? std::optional(reader.time_of(chunk, row) >= *from_time) : std::nullopt;
  const double turns = static_cast<double>(chunk.places[row].ordinal) * std::numbers::phi + phase;
  return turns - std::floor(turns) < share;
} catch (const BadRow&) {
  return {};
}

}  // namespace ramie::detail::tabular
