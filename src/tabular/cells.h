#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ramie/error.h"

// What the text of one cell means.

namespace ramie::detail::tabular {

/// A row that cannot be used. The message is the cause, without the place.
struct BadRow : Error {
  using Error::Error;
  BadRow(std::string_view column, std::string_view cause);
};

/// The start of a user's text, in quotes and escaped, for a message.
std::string in_quotes(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Trimmed and in lower case, as names are compared.
std::string folded(std::string_view text);

bool is_missing(std::string_view cell);

/// What stands before the fraction of a number. The other of the two may group its thousands.
enum class Decimal : unsigned char {
  unknown,
  point,
  comma,
  doubtful,  ///< Unknown, and between commas, where 1,2 may as well be a list.
};

/// The finite number in a cell, if there is one. One such as 1,234 has a reading for each kind of `Decimal`, and none
/// if that is unknown.
std::optional<double> number_in(std::string_view cell, Decimal decimal);
/// Throws with the cause if there is none.
double require_number(std::string_view column, std::string_view cell, Decimal decimal);
/// Whether a number would lose some of it: zeros in front, or more digits than a double has.
bool is_written_as_an_id(std::string_view cell);

/// A category without what spreadsheets and data frames change as they save: 7.0 is 7, and TRUE is true.
std::string_view canonical_category(std::string_view cell);
/// One spelling for all that mean the same, such as 1, 1.0, yes and TRUE.
std::string canonical_label(std::string_view cell);

}  // namespace ramie::detail::tabular
