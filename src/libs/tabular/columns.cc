#include "libs/tabular/columns.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ramie::detail::tabular {
namespace {

std::uint64_t hash_of(std::string_view category) {
  const std::string_view text = canonical_category(category);
  return XXH3_64bits(text.data(), text.size());
}

bool comes_up_heads(std::uint64_t hash, std::uint64_t noise) {
  return XXH3_64bits_withSeed(&noise, sizeof noise, hash) % 2 == 0;
}

float scaled(double number, double center, double spread) {
  return static_cast<float>(std::clamp((compressed(number) - center) / spread, -kMostSpreads, kMostSpreads));
}

void add_numbers(const Column& column, std::span<const double> given, std::vector<float>& numbers) {
  if (column.role == Column::Role::number)
    numbers.push_back(given.empty() ? 0 : scaled(given[0], column.center, column.spread));
  for (std::size_t i = 0; i < column.centers.size(); ++i)
    numbers.push_back(given.empty() ? 0 : scaled(given[i], column.centers[i], column.spreads[i]));
}

void add_buckets(const Column& column, double number, std::vector<std::int64_t>& ids) {
  ids.push_back(Column::kFirstBucket + (std::ranges::upper_bound(column.edges, number) - column.edges.begin()));
  if (column.role != Column::Role::time) return;
  const auto hour = (static_cast<std::int64_t>(std::floor(number / 3600)) % kHoursInWeek + kHoursInWeek) % kHoursInWeek;
  ids.push_back(Column::kFirstBucket + column.buckets() + hour % 24);
  ids.push_back(Column::kFirstBucket + column.buckets() + 24 + hour / 24);
}

}  // namespace

std::optional<std::size_t> Column::find(std::uint64_t hash, std::string_view text) const {
  std::optional<std::size_t> found = vocabulary.find(hash);
  if (!found && folds_case) found = find_folded(hash_of(folded(text)));
  return found && *found < in_use ? found : std::nullopt;
}

std::optional<std::size_t> Column::find_folded(std::uint64_t lower) const {
  const std::optional<std::size_t> found = vocabulary.find(lower);
  const auto other = spellings.find(lower);
  return other == spellings.end() ? found : found ? std::nullopt : vocabulary.find(other->second);
}

void Column::add_spelling(std::uint64_t hash, std::string_view text) {
  const std::uint64_t lower = hash_of(folded(text));
  if (lower == hash) return;
  if (const auto [entry, is_new] = spellings.emplace(lower, hash); entry->second != hash) entry->second = 0;
}

const char* name_of(Column::Role role) {
  return std::array<const char*, 5>{"number", "category", "bag", "vector", "time"}[static_cast<int>(role)];
}

double compressed(double number) { return std::copysign(std::log1p(std::fabs(number)), number); }

std::int64_t count_numbers(const Columns& columns) {
  std::int64_t count = 0;
  for (const Column& column : columns) count += column.role == Column::Role::number ? 1 : std::ssize(column.centers);
  return std::max<std::int64_t>(count, 1);
}

std::vector<const Column*> in_file_order(const Columns& columns) {
  std::vector<const Column*> all;
  for (const Column& column : columns) all.push_back(&column);
  std::ranges::sort(all, {}, [](const Column* column) { return std::pair(column->place, column); });
  return all;
}

void ParsedRow::parse(const Columns& columns, std::span<const std::string_view> cells, Decimal decimal) {
  numbers_.clear();
  hashes_.clear();
  texts_.clear();
  starts_.assign(1, 0);
  number_starts_.assign(1, 0);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!is_missing(cells[i])) parse_cell(columns[i], cells[i], decimal);
    while (hashes_.size() < texts_.size()) hashes_.push_back(hash_of(texts_[hashes_.size()]));
    starts_.push_back(hashes_.size());
    number_starts_.push_back(numbers_.size());
  }
}

void ParsedRow::parse_cell(const Column& column, std::string_view cell, Decimal decimal) {
  switch (column.role) {
    case Column::Role::category: return texts_.push_back(cell);
    case Column::Role::bag: return split_list(cell, column.separator, texts_);
    case Column::Role::time: return numbers_.push_back(require_time(column.name, cell, column.date_order).local);
    case Column::Role::number: {
      const std::optional<double> number = number_in(cell, decimal);
      if (!number && is_an_error_value(cell)) return;
      numbers_.push_back((number ? *number : require_number(column.name, cell, decimal)) + 0.0);
      hashes_.push_back(XXH3_64bits(&numbers_.back(), sizeof(double)));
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

void Encoded::add(const Columns& columns, const ParsedRow& row, const Circumstances& circumstances) {
  const auto& [moment, noise] = circumstances;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    const std::size_t before = ids[i].size();
    add_numbers(column, row.numbers(i), numbers);
    if (!row.numbers(i).empty()) add_buckets(column, row.numbers(i)[0], ids[i]);
    for (std::size_t j = 0; const std::uint64_t hash : row.values(i)) {
      const std::optional<std::size_t> known = column.find(hash, row.texts(i)[j++]);
      const bool is_unknown = !known || (moment && column.needed > 0 && *moment <= column.since[*known]) ||
                              (noise && *known >= column.first_newcomer && comes_up_heads(hash + i, *noise));
      ids[i].push_back(is_unknown ? Column::kUnknown : column.first_value() + static_cast<std::int64_t>(*known));
    }
    if (ids[i].size() == before) ids[i].push_back(Column::kMissing);
    lengths[i].push_back(static_cast<std::int64_t>(ids[i].size() - before));
  }
  numbers.resize(++rows * count_numbers(columns));
}

void Encoded::add_blank(const Columns& columns) {
  for (std::vector<std::int64_t>& each : lengths) each.push_back(0);
  numbers.resize(++rows * count_numbers(columns));
}

}  // namespace ramie::detail::tabular
