#pragma once

#include <array>
#include <clocale>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ramie/error.h"

// What the text of one cell means.

namespace ramie::detail::tabular {

/// A row that cannot be used. The message is the cause, without the place.
struct BadRow : Error {
  using Error::Error;
  BadRow(std::string_view column, std::string_view cause);
};

/// While it lives, this thread's C library reads UTF-8, whatever the program's locale.
class InUtf8 {
 public:
  InUtf8();
  ~InUtf8() { uselocale(before_); }
  InUtf8(const InUtf8&) = delete;
  InUtf8& operator=(const InUtf8&) = delete;

 private:
  locale_t before_;
};

/// The start of a user's text, in quotes and escaped, for a message.
std::string in_quotes(std::string_view text);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::string_view without_outer_spaces(std::string_view text);
/// The same, and quicker where there are none.
inline std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](signed char c) { return c > ' '; };
  return text.empty() || (is_plain(text.front()) && is_plain(text.back())) ? text : without_outer_spaces(text);
}
/// Whether `folded` could change a trimmed text.
bool may_have_capitals(std::string_view text);
/// Trimmed and in lower case, as names are compared.
std::string folded(std::string_view text);

/// Folded, and without spaces, dashes and underscores.
std::string without_gaps(std::string_view name);
/// Where a column is among some. One that is the same only without gaps will do, if it is the only one.
std::optional<std::size_t> find_name(std::span<const std::string> names, std::string_view name);

inline constexpr std::array<std::string_view, 10> kMissingMarks = {"?",    "-",   "na",   "n/a",  "#n/a",
                                                                   "<na>", "nan", "null", "none", "\\n"};
/// In any case.
bool is_missing_mark(std::string_view cell);
inline bool is_missing(std::string_view cell) {
  return cell.empty() || (cell.size() <= 4 && !is_digit(cell[0]) && is_missing_mark(cell));
}
/// What a failed calculation leaves among numbers, such as inf or #DIV/0!
bool is_an_error_value(std::string_view cell);

/// A list from a format that has lists is each item after this, which no text has. As a column's separator it stands
/// for brackets, or else bars.
inline constexpr char kItemMark = '\0';
inline bool is_marked_list(std::string_view cell) { return cell.starts_with(kItemMark); }

/// The separator of a list that is in brackets, as Python and JSON write them.
inline constexpr char kBrackets = '[';
bool is_in_brackets(std::string_view cell);
/// Appends the items of a list, trimmed, that are not empty.
void split_list(std::string_view cell, char separator, std::vector<std::string_view>& items);

/// What stands before the fraction of a number. The other of the two may group its thousands.
enum class Decimal : unsigned char {
  unknown,
  point,
  comma,
  doubtful,  ///< Unknown, and between commas, where 1,2 may as well be a list.
};

/// The finite number in a cell, if there is one, without its currency or per cent sign. One such as 1,234 has a reading
/// for each kind of `Decimal`, and none if that is unknown.
std::optional<double> number_in(std::string_view cell, Decimal decimal);
/// The elements of a vector have no marks for thousands.
inline Decimal decimal_of_element(std::string_view element) {
  return element.find(',') == std::string_view::npos ? Decimal::point : Decimal::comma;
}
/// The same in a column of times, whose times of day would be slow to rule out.
inline std::optional<double> count_in(std::string_view cell, Decimal decimal) {
  return cell.find(':') == std::string_view::npos ? number_in(cell, decimal) : std::nullopt;
}
/// Throws with the cause if there is none.
double require_number(std::string_view column, std::string_view cell, Decimal decimal);
/// Whether a number would lose some of it: zeros in front, or more digits than a double has.
bool is_written_as_an_id(std::string_view cell);

/// A category without what spreadsheets and data frames change as they save: 7.0 is 7, and TRUE is true.
std::string_view canonical_category(std::string_view cell);
/// XXH3 of that.
std::uint64_t hash_of(std::string_view category);
/// One spelling for all that mean the same, such as 1, 1.0, yes and TRUE.
std::string canonical_label(std::string_view cell);

}  // namespace ramie::detail::tabular
