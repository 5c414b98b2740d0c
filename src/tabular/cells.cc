#include "tabular/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cwctype>

namespace ramie::detail::tabular {
namespace {

constexpr std::string_view kDigits = "0123456789";

char in_lower_case(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

bool is_among(std::string_view cell, std::initializer_list<std::string_view> words) {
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

}  // namespace

BadRow::BadRow(std::string_view column, std::string_view cause)
    : Error(fmt::format("column {}: {}", in_quotes(column), cause)) {}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShown = 60;
  return fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (size_t before = SIZE_MAX; text.size() < before;) {
    before = text.size();
    text.remove_prefix(text.starts_with(' ') || text.starts_with('\t') ? 1 : text.starts_with(kNoBreakSpace) ? 2 : 0);
    text.remove_suffix(text.ends_with(' ') || text.ends_with('\t') ? 1 : text.ends_with(kNoBreakSpace) ? 2 : 0);
  }
  return text;
}

std::string folded(std::string_view text) {
  std::string lower(trimmed(text));
  if (std::ranges::all_of(lower, isascii)) {
    std::ranges::transform(lower, lower.begin(), in_lower_case);
    return lower;
  }
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::wstring wide(lower.size(), 0);
  if (std::mbstowcs(wide.data(), lower.c_str(), wide.size()) != SIZE_MAX) {
    std::ranges::transform(wide, wide.begin(), std::towlower);
    lower.resize(std::wcstombs(nullptr, wide.c_str(), 0));
    std::wcstombs(lower.data(), wide.c_str(), lower.size());
  }
  uselocale(before);
  return lower;
}

bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  return cell.size() <= 4 && kDigits.find(cell[0]) == std::string_view::npos &&
         is_among(cell, {"?", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"});
}

std::optional<double> number_in(std::string_view cell, Decimal decimal) {
  if (decimal == Decimal::comma) return number_with(cell, ',', '.');
  if (const std::optional<double> plain = plain_number(cell)) return plain;
  if (cell.find(',') == std::string_view::npos) return {};
  const std::optional<double> with_point = number_with(cell, '.', ',');
  const std::optional<double> with_comma = decimal == Decimal::point ? std::nullopt : number_with(cell, ',', '.');
  if (!with_comma) return with_point;
  return with_point || decimal == Decimal::doubtful ? std::nullopt : with_comma;
}

double require_number(std::string_view column, std::string_view cell, Decimal decimal) {
  if (const std::optional<double> number = number_in(cell, decimal)) return *number;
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
  constexpr size_t kExactDigits = 15;
  return ((cell.size() > 1 && cell[0] == '0') || cell.size() > kExactDigits) &&
         cell.find_first_not_of(kDigits, cell.starts_with('-')) == std::string_view::npos;
}

std::string_view canonical_category(std::string_view cell) {
  if (cell.ends_with(".0") && cell.find_first_not_of(kDigits, cell.starts_with('-')) == cell.size() - 2)
    return cell.substr(0, cell.size() - 2);
  return is_among(cell, {"true"}) ? "true" : is_among(cell, {"false"}) ? "false" : cell;
}

std::string canonical_label(std::string_view cell) {
  if (cell == "0" || cell == "1") return std::string(cell);
  if (is_among(cell, {"yes", "y", "true", "t"})) return "1";
  if (is_among(cell, {"no", "n", "false", "f"})) return "0";
  const std::optional<double> number = number_in(cell, Decimal::unknown);
  return number ? fmt::to_string(*number + 0.0) : folded(cell);
}

}  // namespace ramie::detail::tabular
