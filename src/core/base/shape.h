#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "ramie/shape.h"

namespace ramie::detail {

using std::int64_t;
using std::size_t;
using Sizes = std::span<const int64_t>;

inline int64_t product(Sizes sizes) {
  std::uint64_t count = 1;  // Unsigned: a zero may follow sizes whose product overflows.
  for (const int64_t size : sizes) count *= size;
  return static_cast<int64_t>(count);
}

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

inline bool contains(Sizes list, int64_t item) { return std::ranges::find(list, item) != list.end(); }

/// `[2,3]`.
std::string to_string(Sizes sizes);

/// first, first + 1, ..., last - 1.
Shape range(int64_t first, int64_t last);

/// The entries from `first` up to `last`, or to the end.
Shape part(Sizes list, int64_t first, int64_t last = INT64_MAX);

Shape joined(std::initializer_list<Sizes> lists);
Shape with_entry(Shape list, int64_t position, int64_t value);
Shape with_inserted(Shape list, int64_t position, int64_t value);

/// The entries at `positions`, in that order.
Shape pick(Sizes list, Sizes positions);

/// The axes below `rank` that are not in `axes`.
Shape other_axes(int64_t rank, Sizes axes);

Shape inverse_permutation(Sizes permutation);

/// The steps, in elements, of a row-major array.
Shape row_major_strides(Sizes shape);

/// NumPy's broadcast of two shapes into `a`. False if there is none.
bool broadcast_into(Shape& a, Sizes b);

/// An axis that may count from the end, as one below `rank`.
int64_t normalize_axis(int64_t axis, int64_t rank);

/// Several such, none of them twice.
Shape normalize_axes(Sizes axes, int64_t rank);

}  // namespace ramie::detail
