#include "ramie/export.h"
#include "libs/tabular/folder.h"
#include "libs/tabular/text_arrays.h"
#include "ramie/core.h"

// `ParsedColumn` and `Reader::encode`, as operations on arrays.

namespace ramie::detail::tabular {
namespace {

using Role = Column::Role;

bool is_text(const Column& column) { return column.role == Role::category || column.role == Role::bag; }

/// All the vocabularies as one sorted list, in which each column, and its spellings in lower case, has a salt.
class SortedVocabularies {
 public:
  explicit SortedVocabularies(const Columns& columns) {
    std::map<std::uint64_t, std::int32_t> rows = {{0, -1}};
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      const auto enter = [&](std::uint64_t hash, bool is_folded, std::optional<std::size_t> found) {
        const bool is_known = found && *found < column.in_use;
        rows[hash + salt(i, is_folded)] =
            static_cast<std::int32_t>(is_known ? column.first_value() + *found : Column::kUnknown);
      };
      for (const std::uint64_t hash : column.vocabulary.hashes()) {
        enter(hash, false, column.vocabulary.find(hash));
        if (column.folds_case && is_text(column)) enter(hash, true, column.find_folded(hash));
      }
      for (const auto& [lower, own] : column.spellings) enter(lower, true, column.find_folded(lower));
    }
    std::vector<std::uint64_t> keys;
    std::vector<std::int32_t> values;
    for (const auto& [key, row] : rows) keys.push_back(key), values.push_back(row);
    keys_ = array(std::move(keys));
    rows_ = array(std::move(values));
  }

  static std::uint64_t salt(std::size_t column, bool is_folded) {
    return (2 * column + is_folded) * 0x9e3779b97f4a7c15;
  }

  /// The row of each salted hash in its table, or -1.
  Array find(const Array& salted) const {
    const Array place = searchsorted(keys_, salted);
    return where(keys_[place] == salted, rows_[place], -1);
  }

 private:
  Array keys_, rows_;
};

/// Each column's ids are [rows, slots], with -1 in the slots that are not used.
class ArrayEncoder {
 public:
  ArrayEncoder(const Columns& columns, const LibraryOptions& sizes)
      : columns_(columns), sizes_(sizes), vocabularies_(columns) {}

  Inputs operator()(const NamedArrays& cells) const {
    const std::vector<Array> values = values_of(cells);
    std::vector<Array> numbers, ids, lengths;
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      Array own = values[i];
      if (!is_text(column)) {
        const Array x = reshape(cells.at(column.name), {sizes_.rows, -1}), is_there = all(isfinite(x), {1, true});
        if (column.role != Role::time) numbers.push_back(where(is_there, scaled_numbers(column, x), 0));
        own = where(is_there, ids_of_number(column, x[{Slice{}, Slice{0, 1}}], values[i]), -1);
      }
      own = concatenate({own, where(any(own >= 0, {1, true}), -1, Column::kMissing)}, 1);
      ids.push_back(ravel(own));
      lengths.push_back(sum(astype(own >= 0, int64), {1}));
      keys.push_back(folded(column.name));
    }
    const Array slots = astype(concatenate(ids), int64);
    const Array packed =
        zeros_like(slots).at(where(slots >= 0, cumsum(astype(slots >= 0, int32)) - 1, slots.size())).set(slots);
    return {numbers.empty() ? zeros({sizes_.rows, 1}, float32) : concatenate(numbers, 1),
            {keys, packed, {.lengths = concatenate(lengths)}}};
  }

 private:
  /// For each column that has a vocabulary, the rows of its values. All are hashed and looked up together.
  std::vector<Array> values_of(const NamedArrays& cells) const {
    std::vector<Array> texts, numbers;
    std::vector<std::uint64_t> text_salts, number_salts;
    std::vector<Array> is_item;  // Of a bag with several. One alone is the whole cell, which may be a missing mark.
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Array& own = cells.at(columns_[i].name);
      if (is_text(columns_[i])) {
        texts.push_back(reshape(own, {-1, sizes_.text_bytes}));
        text_salts.resize(text_salts.size() + texts.back().shape(0), SortedVocabularies::salt(i, false));
        const Array is_filled = reshape(texts.back()[{Slice{}, 0}], {sizes_.rows, -1}) != 0;
        is_item.push_back(ravel(broadcast_to(sum(is_filled, {1, true}) > 1, is_filled.shape())));
      } else if (columns_[i].role == Role::number) {
        numbers.push_back(own);
        number_salts.resize(number_salts.size() + own.size(), SortedVocabularies::salt(i, false));
      }
    }
    Array of_texts, of_numbers;
    if (!texts.empty()) of_texts = rows_of_texts(concatenate(texts), array(text_salts), concatenate(is_item));
    if (!numbers.empty()) {
      const Array all = concatenate(numbers);
      of_numbers = maximum(vocabularies_.find(hashes_of_numbers(where(all == 0, 0, all)) + array(number_salts)),
                           Column::kUnknown);
    }

    std::vector<Array> values;
    for (const Column& column : columns_) {
      Array& rest = is_text(column) ? of_texts : of_numbers;
      const std::int64_t count = sizes_.rows * (column.role == Role::bag ? sizes_.bag_items : 1);
      const bool has_values = is_text(column) || column.role == Role::number;
      values.push_back(has_values ? reshape(std::exchange(rest, rest[Slice{count}])[Slice{0, count}], {sizes_.rows, -1})
                                  : Array());
    }
    return values;
  }

  Array rows_of_texts(const Array& bytes, const Array& salts, const Array& is_item) const {
    const Texts given = Texts::terminated(bytes);
    debug::check(all(given.lengths < sizes_.text_bytes), "a text fills its field, with no zero at its end");
    const Texts texts = given.trimmed(), exact = texts.canonical_category();
    const Array hashes = Texts{concatenate({exact.bytes, exact.folded().bytes}), tile(exact.lengths, {2})}.hashes();
    const Array lower_salts = salts + array(std::vector{SortedVocabularies::salt(0, true)});
    const Array found = reshape(vocabularies_.find(hashes + concatenate({salts, lower_salts})), {2, -1});
    const Array rows = maximum(where(found[0] >= 0, found[0], found[1]), Column::kUnknown);
    return where(where(is_item, texts.lengths == 0, texts.is_missing()), -1, rows);
  }

  static Array scaled_numbers(const Column& column, const Array& x) {
    const bool is_vector = column.role == Role::vector;
    const Array centers = array(is_vector ? column.centers : std::vector{column.center});
    const Array spreads = array(is_vector ? column.spreads : std::vector{column.spread});
    return astype(clip((sign(x) * log1p(abs(x)) - centers) / spreads, -kMostSpreads, kMostSpreads), float32);
  }

  static Array ids_of_number(const Column& column, const Array& x, const Array& value) {
    Array bucket = Column::kFirstBucket + sum(astype(array(column.edges) <= x, int32), {1, true});
    if (column.role == Role::number) return concatenate({bucket, value}, 1);
    if (column.role == Role::vector) return bucket;
    const Array hour = astype(remainder(floor(x / 3600), kHoursInWeek), int32),
                first = Column::kFirstBucket + column.buckets();
    return concatenate({bucket, first + hour % 24, first + 24 + floor_divide(hour, 24)}, 1);
  }

  const Columns& columns_;
  const LibraryOptions sizes_;
  const SortedVocabularies vocabularies_;
};

Array cells_like(const Column& column, const LibraryOptions& sizes) {
  switch (column.role) {
    case Role::category: return placeholder({sizes.rows, sizes.text_bytes}, uint8);
    case Role::bag: return placeholder({sizes.rows, sizes.bag_items, sizes.text_bytes}, uint8);
    case Role::vector: return placeholder({sizes.rows, std::ssize(column.centers)}, float64);
    default: return placeholder({sizes.rows}, float64);
  }
}

}  // namespace

}  // namespace ramie::detail::tabular

std::filesystem::path ramie::tabular::export_library(const std::filesystem::path& folder,
                                                     const LibraryOptions& options) {
  using namespace detail::tabular;
  if (options.rows < 1 || options.bag_items < 1 || options.text_bytes < 8 || options.text_bytes > kLongestHashed)
    refuse<OptionError>("a library needs room for a row, for an item of a bag, and for 8 to {} bytes of text",
                        kLongestHashed);
  const Model model = load_model(folder);
  const Schema& schema = model.schema;
  if (schema.history > 0 || schema.is_two_tower())
    refuse<OptionError>("a model with a history, or with two towers, cannot be exported");
  const ArrayEncoder encode(schema.columns, options);
  NamedArrays like;
  for (const Column& column : schema.columns) like[column.name] = cells_like(column, options);
  const auto predict = [&](const NamedArrays& cells) {
    const Array all = model.network.predictions(schema, encode(cells));
    NamedArrays results;
    for (int64_t i = 0; const std::string& name : schema.names_of_predictions()) results[name] = all[{Slice{}, i++}];
    return results;
  };
  return export_function({options.name, options.directory, options.target, 1, options.embed_weights}, predict, like);
}
