#pragma once

#include "ramie/array.h"

// What cells.h does with a category's text, as operations on arrays, which can be exported.

namespace ramie::detail::tabular {

/// Each row of `bytes` is a text of that length, with anything after it.
struct Texts {
  Array bytes;    ///< uint8 [count, width]
  Array lengths;  ///< int32 [count]

  /// For C strings. One that has no zero is as long as the row.
  static Texts terminated(const Array& rows);
  /// Only of spaces and tabs.
  Texts trimmed() const;
  /// Only of ASCII's letters.
  Texts folded() const;
  Texts canonical_category() const;
  Array is_missing() const;
  /// XXH3, for at most `kLongestHashed` bytes.
  Array hashes() const;
};

inline constexpr std::int64_t kLongestHashed = 128;

/// XXH3 of each float64's bytes.
Array hashes_of_numbers(const Array& numbers);

}  // namespace ramie::detail::tabular
