#include "libs/tabular/training/evidence.h"

#include <cmath>
#include <numeric>
#include <regex>

namespace ramie::detail::tabular {
namespace {

constexpr size_t kBuckets = 24;
constexpr size_t kEnoughToJudge = 100;
constexpr size_t kMostElements = 1 << 20;  // Of a column's vectors, that are kept to fit their scales.

std::vector<double> edges_for(std::vector<double> numbers) {
  std::vector<double> edges;
  std::ranges::sort(numbers);
  for (size_t bucket = 1; bucket < kBuckets && !numbers.empty(); ++bucket) {
    // A value that fills a bucket ends it.
    const auto next = std::ranges::upper_bound(numbers, numbers[bucket * (numbers.size() - 1) / kBuckets]);
    if (next != numbers.end() && (edges.empty() || edges.back() < *next)) edges.push_back(*next);
  }
  return edges;
}

std::pair<double, double> center_and_spread(std::vector<double> numbers) {
  if (numbers.empty()) return {0, 1};
  std::ranges::sort(numbers);
  std::ranges::transform(numbers, numbers.begin(), compressed);
  const auto count = static_cast<double>(numbers.size());
  const double center = std::accumulate(numbers.begin(), numbers.end(), 0.0) / count;
  double squares = 0;
  for (const double number : numbers) squares += (number - center) * (number - center);
  return {center, numbers.front() < numbers.back() && squares > 0 ? std::sqrt(squares / count) : 1};
}

std::vector<double> firsts(const std::vector<std::pair<double, bool>>& pairs) {
  std::vector<double> all;
  for (const auto& [number, label] : pairs) all.push_back(number);
  return all;
}

bool is_named_as_an_id(const std::string& name) {
  static const std::regex last_word("(^|[^a-z])(u?id|zip|sku)$|^(user|item|customer|product|account|session)(id)?$",
                                    std::regex::icase);
  static const std::regex camel_case("[a-z](Id|ID)$");
  static const std::regex ratio("(^|[^a-z])(per|by)[^a-z]", std::regex::icase);
  return (std::regex_search(name, last_word) || std::regex_search(name, camel_case)) && !std::regex_search(name, ratio);
}

/// Whether rows of one value agree in their labels far more than the value's size explains.
bool tells_by_identity(const std::vector<std::pair<double, bool>>& rows) {
  const std::vector<double> edges = edges_for(firsts(rows));
  const auto bucket_of = [&](double number) { return std::ranges::upper_bound(edges, number) - edges.begin(); };
  struct Sums {
    double count = 0, sum = 0, squares = 0;
    void add(double x) { ++count, sum += x, squares += x * x; }
    double mean() const { return sum / count; }
  };
  Sums all;
  std::vector<Sums> buckets(edges.size() + 1);
  for (const auto& [number, label] : rows) all.add(label), buckets[bucket_of(number)].add(label);
  std::map<double, Sums> values;
  for (const auto& [number, label] : rows) values[number].add(label - buckets[bucket_of(number)].mean());
  double by_size = 0;
  for (const Sums& bucket : buckets) by_size += bucket.count * std::pow(bucket.mean() - all.mean(), 2) / all.count;
  double pairs = 0;
  double products = 0;
  for (const auto& [number, own] : values)
    pairs += own.count * (own.count - 1), products += own.sum * own.sum - own.squares;
  const double by_chance = std::sqrt(2 * pairs) * all.mean() * (1 - all.mean());
  return values.size() > 4 * kBuckets && products > 6 * by_chance && products > 4 * by_size * pairs &&
         2 * values.size() < rows.size();
}

}  // namespace

void Evidence::Lists::add(std::string_view cell) {
  count += separator == kBrackets ? is_in_brackets(cell) : cell.find(separator) != std::string_view::npos;
  if (!are_vectors) return;
  std::vector<std::string_view> items;
  split_list(cell, separator, items);
  if (items.empty() || std::ranges::any_of(items, is_missing) || std::ranges::any_of(items, is_an_error_value)) return;
  if (items.size() != width && fits <= 1) {  // The first may be the odd one.
    misfits += std::exchange(fits, 0);
    std::tie(width, fractions, elements) = std::tuple{items.size(), 0, std::vector<double>()};
  }
  ++(items.size() == width ? fits : misfits);
  are_vectors = fits + misfits < kEnoughToJudge || (width > 1 && misfits < fits);
  const bool is_kept = elements.size() < kMostElements && items.size() == width;
  for (const std::string_view item : items) {
    const std::optional<double> number = number_in(item, decimal_of_element(item));
    are_vectors &= number.has_value();
    if (!number || !is_kept) continue;
    elements.push_back(*number);
    fractions += *number != std::floor(*number) || (is_marked_list(cell) && item.ends_with(".0"));
  }
}

void Evidence::add(std::string_view cell, Decimal decimal, bool label) {
  ++rows_;
  if (is_missing(cell) || is_an_error_value(cell)) return;
  ++present_;
  const std::optional<double> number = number_in(cell, decimal);
  if (number) numbers_.emplace_back(*number, label);
  numeric_ += number || (decimal != Decimal::point && number_in(cell, Decimal::comma));
  ids_ += is_written_as_an_id(cell);
  fractions_ += number && *number != std::floor(*number);
  for (Lists& lists : lists_) lists.add(cell);
  // Trying every format is slow, so it stops once too many cells have had none.
  if (!number && present_ < 2 * dated_ + 100 && orders_.add(cell)) ++dated_, dates_.emplace_back(cell);
}

bool Evidence::is_of_ids(const std::string& name) const {
  return ids_ > fractions_ || (fractions_ == 0 && (is_named_as_an_id(name) || tells_by_identity(numbers_)));
}

void Evidence::infer_role(Column& column) const {
  const auto separates = [&](const Lists& lists) {
    if (lists.separator == kBrackets || lists.separator == kItemMark) return is_mostly(lists.count);
    return lists.separator != ' ' && lists.count * (lists.separator == '|' ? 100 : 10) > present_;
  };
  const auto bags = std::ranges::find_if(lists_, separates);
  const auto vectors =
      std::ranges::find_if(lists_, [&](const Lists& lists) { return is_mostly(lists.count) && lists.is_of_vectors(); });
  // A few cells of text do not make a column of numbers something else. They are mistakes, and are reported.
  if (is_mostly(numeric_) && (bags == lists_.end() || bags->separator != '|'))
    column.role = is_of_ids(column.name) ? Column::Role::category : Column::Role::number;
  else if (is_mostly(dated_) && !orders_.is_in_doubt())
    column.role = Column::Role::time;
  else if (vectors != lists_.end())
    std::tie(column.role, column.separator) = std::pair{Column::Role::vector, vectors->separator};
  else if (bags != lists_.end())
    std::tie(column.role, column.separator) = std::pair{Column::Role::bag, bags->separator};
}

void Evidence::fit(Column& column) const {
  column.missing_share = rows_ > 0 ? 1 - static_cast<double>(present_) / static_cast<double>(rows_) : 0;
  if (column.role == Column::Role::number) {
    const std::vector<double> numbers = firsts(numbers_);
    column.edges = edges_for(numbers);
    std::tie(column.center, column.spread) = center_and_spread(numbers);
    column.magnitude = Magnitude().add(numbers).value();
  } else if (column.role == Column::Role::time) {
    column.date_order = orders_.likeliest();
    std::vector<double> times;
    if (column.counts_seconds) std::ranges::transform(firsts(numbers_), std::back_inserter(times), seconds_from_unix);
    for (const std::string& date : dates_) {
      if (const std::optional<Time> time = time_in(date, column.date_order)) times.push_back(time->local);
    }
    column.edges = edges_for(std::move(times));
  } else if (column.role == Column::Role::vector) {
    const Lists& lists = *std::ranges::find(lists_, column.separator, &Lists::separator);
    for (size_t first = 0; first < lists.width; ++first) {
      std::vector<double> numbers;
      for (size_t i = first; i < lists.elements.size(); i += lists.width) numbers.push_back(lists.elements[i]);
      std::tie(column.centers.emplace_back(), column.spreads.emplace_back()) = center_and_spread(std::move(numbers));
    }
    column.magnitude = Magnitude().add(lists.elements).value();
  }
}

bool Evidence::mixes_numbers_and_text() const {
  return present_ > 0 && !is_mostly(numeric_) && (2 * numeric_ >= present_ || 5 * fractions_ >= present_);
}

}  // namespace ramie::detail::tabular
