#pragma once

#include <cstdint>
#include <iosfwd>

#include "ramie/detail/small_vector.h"

namespace ramie {

/// The sizes of an array's axes, or any other short list with one integer an axis.
using Shape = detail::SmallVector<std::int64_t, 5>;

namespace detail {
/// As `[2,3]`.
std::ostream& operator<<(std::ostream& out, const Shape& shape);
}  // namespace detail

}  // namespace ramie
