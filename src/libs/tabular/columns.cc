#include "libs/tabular/columns.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ramie::detail::tabular {

std::optional<std::size_t> Column::find_folded(std::uint64_t lower) const {
  const std::optional<std::size_t> found = vocabulary.find(lower);
  const auto other = spellings.find(lower);
  return other == spellings.end() ? found : found ? std::nullopt : vocabulary.find(other->second);
}

void Column::add_spelling(std::uint64_t hash, std::string_view text) { add_spelling(hash, hash_of(folded(text))); }

void Column::add_spelling(std::uint64_t hash, std::uint64_t lower) {
  if (lower == hash) return;
  if (const auto [entry, is_new] = spellings.emplace(lower, hash); entry->second != hash) entry->second = 0;
}

const char* name_of(Column::Role role) {
  return std::array<const char*, 5>{"number", "category", "bag", "vector", "time"}[static_cast<int>(role)];
}

double compressed(double number) {
  static const auto of_counts = [] {
    std::array<double, 1024> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::log1p(static_cast<double>(i));
    return all;
  }();
  const double size = std::fabs(number);
  const int whole = size < of_counts.size() ? static_cast<int>(size) : 0;
  return std::copysign(whole == size ? of_counts[whole] : std::log1p(size), number);
}

std::int64_t count_numbers(const Columns& columns) {
  std::int64_t count = 0;
  for (const Column& column : columns) count += column.numbers();
  return std::max<std::int64_t>(count, 1);
}

std::vector<const Column*> in_file_order(const Columns& columns) {
  std::vector<const Column*> all;
  for (const Column& column : columns) all.push_back(&column);
  std::ranges::sort(all, {}, [](const Column* column) { return std::pair(column->place, column); });
  return all;
}

void ParsedColumn::parse(const Column& column, Chunk& chunk, std::size_t position) {
  numbers_.clear();
  texts_.clear();
  starts_.resize(chunk.size() + 1);
  number_starts_.resize(chunk.size() + 1);
  for (std::size_t row = 0; const std::string_view cell : chunk.columns[position]) {
    try {
      if (!is_missing(cell)) parse_cell(column, cell, chunk.places[row].decimal);
    } catch (const BadRow& cause) {
      chunk.faults.emplace(row, cause.what());
    }
    starts_[++row] = texts_.size();
    number_starts_[row] = numbers_.size();
  }
  hashes_.resize(texts_.size());
  if (column.role == Column::Role::number)
    std::ranges::transform(numbers_, hashes_.begin(), [](double x) { return XXH3_64bits(&x, sizeof x); });
  else
    std::ranges::transform(texts_, hashes_.begin(), [](std::string_view text) { return hash_of(text); });
}

inline void ParsedColumn::parse_cell(const Column& column, std::string_view cell, Decimal decimal) {
  switch (column.role) {
    case Column::Role::category:
      if (is_marked_list(cell)) throw BadRow(column.name, "this is a list, and not one value");
      return texts_.push_back(cell);
    case Column::Role::bag: return split_list(cell, column.separator, texts_);
    case Column::Role::time: {
      const std::optional<double> count = count_in(cell, decimal);
      return numbers_.push_back(count && column.counts_seconds
                                    ? seconds_from_unix(*count)
                                    : require_time(column.name, cell, column.date_order).local);
    }
    case Column::Role::number: {
      const std::optional<double> number = number_in(cell, decimal);
      if (!number && is_an_error_value(cell)) return;
      numbers_.push_back((number ? *number : require_number(column.name, cell, decimal)) + 0.0);
      return texts_.push_back(cell);
    }
    case Column::Role::vector:
      elements_.clear();
      split_list(cell, column.separator, elements_);
      if (elements_.empty() || std::ranges::any_of(elements_, is_missing) ||
          std::ranges::any_of(elements_, is_an_error_value))
        return;
      if (elements_.size() != column.centers.size())
        throw BadRow(column.name,
                     fmt::format("the vector has {} numbers, not {}", elements_.size(), column.centers.size()));
      for (const std::string_view element : elements_)
        numbers_.push_back(require_number(column.name, element, decimal_of_element(element)));
  }
}

}  // namespace ramie::detail::tabular
