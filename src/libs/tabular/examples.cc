#include "libs/tabular/examples.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace ramie::detail::tabular {
namespace {

/// Rows for how good the outcomes were, for how many there are, and for the last two.
std::array<int64_t, 3> record_of(std::span<const float> outcomes) {
  constexpr int64_t kLevels = 15, kCounts = 8;
  static_assert(kLevels + kCounts + 9 == kRecordRows);
  const size_t count = outcomes.size() - std::ranges::count(outcomes, 0);
  const double mean = std::accumulate(outcomes.begin(), outcomes.end(), 0.0) / (static_cast<double>(count) + 2);
  const auto sign = [&](size_t i) { return i >= count ? 0 : outcomes[i] > 0 ? 1 : 2; };
  return {std::clamp<int64_t>(static_cast<int64_t>((mean + 1) / 2 * kLevels), 0, kLevels - 1),
          kLevels + std::min<int64_t>(std::bit_width(count), kCounts - 1),
          kLevels + kCounts + int64_t{3} * sign(0) + sign(1)};
}

}  // namespace

ExampleLayout::ExampleLayout(const Schema& schema)
    : outcomes(count_numbers(schema.columns)),
      targets(outcomes + schema.history),
      weight(targets + (schema.is_two_tower() ? 1 : schema.labels.size())),
      history(weight + 1),
      lengths(history + schema.history),
      ids(lengths + schema.columns.size()) {}

std::string history_key(int64_t place) { return fmt::format("HISTORY.{}", place); }

Batch batch_of(const Schema& schema, std::span<const Example> examples, int64_t rows, int64_t capacity) {
  const ExampleLayout at(schema);
  const auto floats = [&](size_t begin, size_t end) {
    std::vector<float> all(rows * (end - begin));
    for (size_t row = 0; row < examples.size(); ++row) {
      if (!examples[row].empty())
        std::memcpy(all.data() + row * (end - begin), &examples[row][begin], sizeof(float) * (end - begin));
    }
    return array(std::move(all), {rows, static_cast<int64_t>(end - begin)});
  };
  Batch batch{{floats(0, at.outcomes)}, floats(at.targets, at.weight), floats(at.weight, at.history)};
  if (schema.history > 0) batch.inputs.outcomes = floats(at.outcomes, at.targets);
  const std::span<const float> outcomes =
      batch.inputs.outcomes ? batch.inputs.outcomes->span<float>() : std::span<const float>();

  std::vector<int64_t> values(
      std::transform_reduce(examples.begin(), examples.end(), capacity, std::plus(), std::bind_front(count_ids, at)));
  std::vector<int64_t> offsets(rows * (at.ids - at.history + has_record(schema)) + 1);
  int64_t *value = values.data(), *offset = offsets.data();
  const auto add_key = [&](std::string key, const auto& add_bag) {
    batch.inputs.ids.keys.push_back(std::move(key));
    for (size_t row = 0; std::cmp_less(row, rows); ++row) {
      if (row < examples.size() && !examples[row].empty()) add_bag(row, examples[row]);
      *++offset = value - values.data();
    }
  };
  std::vector<const std::int32_t*> next;
  for (const Example& example : examples) next.push_back(example.empty() ? nullptr : example.data() + at.ids);
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    add_key(folded(schema.columns[i].name), [&](size_t row, const Example& example) {
      const std::int32_t* id = next[row];
      for (next[row] += example[at.lengths + i]; id < next[row];) *value++ = *id++;
    });
  }
  for (int64_t place = 0; place < schema.history; ++place) {
    add_key(history_key(place), [&](size_t /*row*/, const Example& example) {
      if (example[at.outcomes + place] != 0) *value++ = example[at.history + place];
    });
  }
  if (has_record(schema)) {
    add_key(kRecordKey, [&](size_t row, const Example& /*example*/) {
      value = std::ranges::copy(record_of(outcomes.subspan(row * schema.history, schema.history)), value).out;
    });
  }
  values.resize(std::max(*offset, capacity));
  std::tie(batch.inputs.ids.values, batch.inputs.ids.offsets) =
      std::pair{array(std::move(values)), array(std::move(offsets))};
  return batch;
}

}  // namespace ramie::detail::tabular
