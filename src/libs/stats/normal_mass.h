#pragma once

#include "core/ops/promotion.h"
#include "ramie/special.h"

namespace ramie::stats {

/// The logarithm of the standard normal's mass between two bounds, taken in the tail where it does not cancel.
inline Array log_normal_mass(const Array& low, const Array& high) {
  const Array is_right = low > 0;
  const auto log_below = [](const Array& x) {
    return where(isinf(x), minimum(stop_gradient(x), 0), special::log_ndtr(where(isinf(x), 0, x)));
  };
  const Array outer = log_below(where(is_right, -low, high));
  return outer + special::log1mexp(outer - log_below(where(is_right, -high, low)));
}

}  // namespace ramie::stats
