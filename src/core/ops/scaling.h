#pragma once

#include "core/ops/promotion.h"

namespace ramie::detail {

/// A power of two, at most 1 / count. Scaling by it changes no rounding, and keeps a sum of so many terms in range.
inline double share_of_each(double count) { return std::exp2(-std::ceil(std::log2(std::max(count, 1.0)))); }

/// What to divide numbers by, of which `greatest` is the largest in size, so that their squares can be summed. It is 1
/// unless that would overflow or underflow, and has no derivative.
inline Array scale_for_squares(const Array& greatest) {
  const double limit = std::pow(finfo(greatest.dtype()).max, 0.25);
  const Array size = stop_gradient(greatest);
  return where(((size > limit) & (size < HUGE_VAL)) | ((size < 1 / limit) & (size > 0)), size, 1);
}

/// The largest size along the axes, which are kept. It is 0 if there are no elements.
inline Array greatest_size(const Array& x, const Axes& axes) {
  const Array sizes = abs(stop_gradient(x));
  return x.size() == 0 ? sum(sizes, {axes, true}) : max(sizes, {axes, true});
}

/// x / sqrt(mean(x^2) + epsilon), also where the squares are out of range. The mean is of what a mask chooses.
inline Array over_root_mean_square(const Array& x, const Axes& axes, const Array& epsilon,
                                   const std::optional<Array>& mask = {}) {
  const Array floor = maximum(sqrt(epsilon), finfo(x.dtype()).tiny);
  const Array factor = 1 / scale_for_squares(maximum(greatest_size(mask ? where(*mask, x, 0) : x, axes), floor));
  const Array scaled = x * factor;
  return scaled * rsqrt(mean(square(scaled), {axes, true, mask}) + epsilon * factor * factor);
}

inline Array standardized(const Array& x, const Axes& axes, const Array& epsilon,
                          const std::optional<Array>& mask = {}) {
  return over_root_mean_square(x - mean(x, {axes, true, mask}), axes, epsilon, mask);
}

}  // namespace ramie::detail
