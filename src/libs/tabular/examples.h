#pragma once

#include "libs/tabular/schema.h"
#include "ramie/embedding/jagged.h"

namespace ramie::detail::tabular {

/// A row as a network takes it, in one run of words, or nothing for a row that only fills a batch.
using Example = std::vector<std::int32_t>;
using Examples = std::vector<Example>;

/// Where the parts of an example begin. It starts with its numbers, and all that comes before `history` is a float.
struct ExampleLayout {
  explicit ExampleLayout(const Schema& schema);

  std::size_t outcomes;  ///< Of the history, the latest first, and zeros where it has ended.
  std::size_t targets;   ///< For a two-tower model, one that tells its item from others.
  std::size_t weight;
  std::size_t history;  ///< Its items' rows.
  std::size_t lengths;  ///< Of each column's bag.
  std::size_t ids;
};

struct Inputs {
  Array numbers;
  embedding::KeyedJagged ids;
  std::optional<Array> outcomes = {};
  RAMIE_FIELDS(numbers, ids, outcomes);
};

/// One process's rows of a batch.
struct Batch {
  Inputs inputs;
  Array targets, weights;
  RAMIE_FIELDS(inputs, targets, weights);
};

// Each place in a history is a key of the item's table. One more key has its own, of what the outcomes come to. No
// column's key has capitals.
std::string history_key(std::int64_t place);
inline constexpr const char* kRecordKey = "RECORD";
inline constexpr std::int64_t kRecordRows = 32;
inline bool has_record(const Schema& schema) { return schema.builds_history() && !schema.is_two_tower(); }

/// With blank rows up to `rows`, and room for at least `capacity` ids.
Batch batch_of(const Schema& schema, std::span<const Example> examples, std::int64_t rows, std::int64_t capacity = 1);
/// At most how many of those an example takes.
inline std::int64_t count_ids(const ExampleLayout& layout, const Example& example) {
  return example.empty() ? 0
                         : static_cast<std::int64_t>(example.size() - layout.ids + layout.lengths - layout.history + 3);
}

}  // namespace ramie::detail::tabular
