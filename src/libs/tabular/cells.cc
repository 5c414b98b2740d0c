#include "libs/tabular/cells.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cwctype>

#include "ramie/tabular.h"

namespace ramie::detail::tabular {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kExactDigits = 15;

char in_lower_case(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

template <class Words = std::initializer_list<std::string_view>>
bool is_among(std::string_view cell, const Words& words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(word, cell, {}, {}, in_lower_case); });
}

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(value) ? std::optional(value)
                                                                                          : std::nullopt;
}

std::optional<double> number_with(std::string_view text, char point, char grouping) {
  const size_t first = text.find_first_not_of("+-");
  const size_t end = std::min(text.find(point), text.size());
  if (text.find(grouping) != std::string_view::npos) {
    if (text[first] == '0' || (end - first) % 4 == 0 || text.find(grouping, end) != std::string_view::npos) return {};
    for (size_t i = first; i < end; ++i) {
      if ((end - i) % 4 == 0 ? text[i] != grouping : kDigits.find(text[i]) == std::string_view::npos) return {};
    }
  }
  std::string plain(text);
  std::erase(plain, grouping);
  std::ranges::replace(plain, point, '.');
  return plain_number(plain);
}

std::optional<double> bare_number(std::string_view cell, Decimal decimal) {
  if (decimal == Decimal::comma) return number_with(cell, ',', '.');
  if (const std::optional<double> plain = plain_number(cell)) return plain;
  if (cell.find(',') == std::string_view::npos) return {};
  const std::optional<double> with_point = number_with(cell, '.', ',');
  const std::optional<double> with_comma = decimal == Decimal::point ? std::nullopt : number_with(cell, ',', '.');
  if (!with_comma) return with_point;
  return with_point || decimal == Decimal::doubtful ? std::nullopt : with_comma;
}

/// -$1 200 as -1200.
std::string undecorated(std::string_view cell) {
  std::string text;
  // An accountant's minus, unless it is a tuple.
  const bool is_in_parentheses = cell.starts_with('(') && cell.ends_with(')') &&
                                 cell.find_first_of("$.") != std::string_view::npos &&
                                 cell.find(", ") == std::string_view::npos;
  if (is_in_parentheses || cell.starts_with('-') || cell.starts_with("\u2212")) {
    text = "-";
    cell = is_in_parentheses ? cell.substr(1, cell.size() - 2) : cell.substr(cell[0] == '-' ? 1 : 3);
  }
  for (const std::string_view unit : {"$", "%", "€", "£", "¥", "₹", "R$", "US$", "USD", "EUR", "GBP", "JPY", "CHF"}) {
    if (!cell.starts_with(unit) && !cell.ends_with(unit)) continue;
    cell = trimmed(cell.substr(cell.starts_with(unit) ? unit.size() : 0, cell.size() - unit.size()));
    break;
  }
  const auto digits_from = [&](size_t i) { return std::min(cell.find_first_not_of(kDigits, i), cell.size()) - i; };
  if (cell.starts_with('-')) text += cell[0], cell.remove_prefix(1);
  size_t end = digits_from(0);
  text += cell.substr(0, end);
  if (end >= 1 && end <= 3 && cell[0] != '0') {
    for (const std::string_view gap : {" ", "\u00a0", "\u202f", "'"}) {
      for (; cell.substr(end).starts_with(gap) && digits_from(end + gap.size()) == 3; end += gap.size() + 3)
        text += cell.substr(end + gap.size(), 3);
    }
  }
  return text += cell.substr(end);
}

void split_bracketed(std::string_view list, std::vector<std::string_view>& items) {
  // NumPy writes no commas.
  const bool has_only_numbers = list.find_first_not_of("0123456789.+-e \n") == std::string_view::npos;
  for (size_t begin = 0, end = 0; (begin = list.find_first_not_of(", \n", end)) != std::string_view::npos;) {
    const bool is_quoted = list[begin] == '\'' || list[begin] == '"';
    const std::string_view ends = is_quoted ? list.substr(begin++, 1) : has_only_numbers ? " \n" : ",";
    for (end = begin; end < list.size() && ends.find(list[end]) == std::string_view::npos; ++end)
      end += is_quoted && list[end] == '\\';
    const std::string_view item = trimmed(list.substr(begin, end++ - begin));
    if (!is_quoted && item.starts_with("np.") && item.ends_with(')') &&
        std::ranges::count(item, '(') == 1) {  // As in np.float64(0.5) and np.str_('a').
      const size_t first = item.find('(') + 1;
      split_bracketed(item.substr(first, item.size() - 1 - first), items);
    } else if (!item.empty()) {
      items.push_back(item);
    }
  }
}

}  // namespace

BadRow::BadRow(std::string_view column, std::string_view cause)
    : Error(fmt::format("column {}: {}", in_quotes(column), cause)) {}

InUtf8::InUtf8() {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  before_ = uselocale(utf8);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShown = 60;
  return fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

std::string_view without_outer_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (size_t before = SIZE_MAX; text.size() < before;) {
    before = text.size();
    text.remove_prefix(text.starts_with(' ') || text.starts_with('\t') ? 1 : text.starts_with(kNoBreakSpace) ? 2 : 0);
    text.remove_suffix(text.ends_with(' ') || text.ends_with('\t') ? 1 : text.ends_with(kNoBreakSpace) ? 2 : 0);
  }
  return text;
}

bool may_have_capitals(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c != in_lower_case(c) || !isascii(c); });
}

std::string folded(std::string_view text) {
  std::string lower(trimmed(text));
  if (std::ranges::all_of(lower, isascii)) {
    std::ranges::transform(lower, lower.begin(), in_lower_case);
    return lower;
  }
  const InUtf8 locale;
  std::wstring wide(lower.size(), 0);
  if (std::mbstowcs(wide.data(), lower.c_str(), wide.size()) != SIZE_MAX) {
    std::ranges::transform(wide, wide.begin(), std::towlower);
    lower.resize(std::wcstombs(nullptr, wide.c_str(), 0));
    std::wcstombs(lower.data(), wide.c_str(), lower.size());
  }
  return lower;
}

bool is_missing_mark(std::string_view cell) { return is_among(cell, kMissingMarks); }

bool is_an_error_value(std::string_view cell) {
  return is_among(cell, {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞", "-nan", "#div/0!",
                         "#value!", "#num!", "#ref!", "#name?", "#null!"});
}

std::string without_gaps(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key, [](char c) { return std::string_view(" _-\n").find(c) != std::string_view::npos; });
  return key;
}

std::optional<size_t> find_name(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, folded(name), folded);
  if (const std::string key = without_gaps(name);
      found == names.end() && !key.empty() && std::ranges::count(names, key, without_gaps) == 1)
    found = std::ranges::find(names, key, without_gaps);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

bool is_in_brackets(std::string_view cell) {
  return cell.size() >= 2 && ((cell[0] == '[' && cell.back() == ']') || (cell[0] == '{' && cell.back() == '}') ||
                              (cell[0] == '(' && cell.back() == ')'));
}

void split_list(std::string_view cell, char separator, std::vector<std::string_view>& items) {
  if (is_marked_list(cell))
    separator = kItemMark;
  else if (separator == kItemMark)
    separator = is_in_brackets(cell) ? kBrackets : '|';
  if (separator == kBrackets)
    return split_bracketed(is_in_brackets(cell) ? cell.substr(1, cell.size() - 2) : cell, items);
  for (size_t begin = 0, end = 0; begin < cell.size(); begin = end + 1) {
    end = std::min(cell.find(separator, begin), cell.size());
    if (const std::string_view item = trimmed(cell.substr(begin, end - begin)); !item.empty()) items.push_back(item);
  }
}

std::optional<double> number_in(std::string_view cell, Decimal decimal) {
  // The commonest kind is read many times faster so.
  int64_t whole = 0;
  size_t digits = 0;
  for (; digits < std::min(cell.size(), kExactDigits) && is_digit(cell[digits]); ++digits)
    whole = 10 * whole + (cell[digits] - '0');
  if (digits > 0 && digits == cell.size()) return static_cast<double>(whole);
  if (const std::optional<double> bare = bare_number(cell, decimal)) return bare;
  return cell.find_first_of(kDigits) == std::string_view::npos ? std::nullopt : bare_number(undecorated(cell), decimal);
}

double require_number(std::string_view column, std::string_view cell, Decimal decimal) {
  if (const std::optional<double> number = number_in(cell, decimal)) return *number;
  if (is_marked_list(cell)) throw BadRow(column, "this is a list, and not one number");
  const bool with_comma = number_in(cell, Decimal::comma).has_value();
  const bool with_point = number_in(cell, Decimal::point).has_value();
  const char* cause = with_comma && with_point
                          ? "may have a decimal comma or thousands; say --decimal comma or --decimal point"
                      : with_comma ? "is not a number, unless with --decimal comma; a column of lists needs --bag"
                      : with_point ? "is not a number, unless with --decimal point"
                                   : "is not a number";
  throw BadRow(column, fmt::format("{} {}", in_quotes(cell), cause));
}

bool is_written_as_an_id(std::string_view cell) {
  return ((cell.size() > 1 && cell[0] == '0') || cell.size() > kExactDigits) &&
         cell.find_first_not_of(kDigits, cell.starts_with('-')) == std::string_view::npos;
}

std::string_view canonical_category(std::string_view cell) {
  if (cell.ends_with(".0") && cell.find_first_not_of(kDigits, cell.starts_with('-')) == cell.size() - 2)
    return cell.substr(0, cell.size() - 2);
  if (cell.size() != 4 && cell.size() != 5) return cell;
  return is_among(cell, {"true"}) ? "true" : is_among(cell, {"false"}) ? "false" : cell;
}

std::uint64_t hash_of(std::string_view category) {
  const std::string_view text = canonical_category(category);
  return XXH3_64bits(text.data(), text.size());
}

std::string canonical_label(std::string_view cell) {
  if (cell == "0" || cell == "1") return std::string(cell);
  if (is_among(cell, {"yes", "y", "true", "t"})) return "1";
  if (is_among(cell, {"no", "n", "false", "f"})) return "0";
  const std::optional<double> number = number_in(cell, Decimal::unknown);
  return number ? fmt::to_string(*number + 0.0) : folded(cell);
}

}  // namespace ramie::detail::tabular

std::string ramie::tabular::list_cell(std::span<const std::string> items) {
  std::string cell(1, detail::tabular::kItemMark);
  for (const std::string& item : items) (cell += item) += detail::tabular::kItemMark;
  return cell;
}
