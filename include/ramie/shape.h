#pragma once

#include <cstdint>

#include "ramie/detail/small_vector.h"

namespace ramie {

/// The sizes of an array's axes, or any other short list with one integer an axis.
using Shape = detail::SmallVector<std::int64_t, 5>;

}  // namespace ramie
