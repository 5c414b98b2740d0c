#include "tabular/columns.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ramie::detail::tabular {
namespace {

constexpr double kMostSpreads = 4;  // An outlier counts for no more.

std::uint64_t hash_of(std::string_view category) {
  const std::string_view text = canonical_category(category);
  return XXH3_64bits(text.data(), text.size());
}

bool comes_up_heads(std::uint64_t hash, std::uint64_t noise) {
  return XXH3_64bits_withSeed(&noise, sizeof noise, hash) % 2 == 0;
}

}  // namespace

const char* name_of(Column::Role role) {
  return std::array<const char*, 3>{"number", "category", "bag"}[static_cast<int>(role)];
}

double compressed(double number) { return std::copysign(std::log1p(std::fabs(number)), number); }

std::int64_t count_numbers(const Columns& columns) {
  return std::max<std::int64_t>(std::ranges::count(columns, Column::Role::number, &Column::role), 1);
}

void ParsedRow::parse(const Columns& columns, std::span<const std::string_view> cells, Decimal decimal) {
  numbers_.assign(columns.size(), NAN);
  hashes_.clear();
  starts_.assign(1, 0);
  for (std::size_t i = 0; i < columns.size(); starts_.push_back(hashes_.size()), ++i) {
    const Column& column = columns[i];
    if (is_missing(cells[i])) continue;
    if (column.role == Column::Role::number) {
      numbers_[i] = require_number(column.name, cells[i], decimal) + 0.0;
      hashes_.push_back(XXH3_64bits(&numbers_[i], sizeof(double)));
    } else if (column.role == Column::Role::category) {
      hashes_.push_back(hash_of(cells[i]));
    } else {
      for (std::size_t begin = 0, end = 0; begin < cells[i].size(); begin = end + 1) {
        end = std::min(cells[i].find(column.separator, begin), cells[i].size());
        if (const std::string_view item = trimmed(cells[i].substr(begin, end - begin)); !item.empty())
          hashes_.push_back(hash_of(item));
      }
    }
  }
}

void Encoded::add(const Columns& columns, const ParsedRow& row, std::optional<std::uint64_t> noise) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    const std::size_t before = ids[i].size();
    const double number = row.number(i);
    if (column.role == Column::Role::number)
      numbers.push_back(std::isnan(number)
                            ? 0
                            : static_cast<float>(std::clamp((compressed(number) - column.center) / column.spread,
                                                            -kMostSpreads, kMostSpreads)));
    if (!std::isnan(number))
      ids[i].push_back(Column::kFirstBucket + (std::ranges::upper_bound(column.edges, number) - column.edges.begin()));
    if (row.values(i).empty()) ids[i].push_back(Column::kMissing);
    for (const std::uint64_t hash : row.values(i)) {
      const std::optional<std::size_t> known = column.vocabulary.find(hash);
      const bool is_unknown = !known || (noise && *known >= column.first_newcomer && comes_up_heads(hash + i, *noise));
      ids[i].push_back(is_unknown ? Column::kUnknown : column.first_value() + static_cast<std::int64_t>(*known));
    }
    lengths[i].push_back(static_cast<std::int64_t>(ids[i].size() - before));
  }
  numbers.resize(++rows * count_numbers(columns));
}

void Encoded::add_blank(const Columns& columns) {
  for (std::vector<std::int64_t>& each : lengths) each.push_back(0);
  numbers.resize(++rows * count_numbers(columns));
}

}  // namespace ramie::detail::tabular
