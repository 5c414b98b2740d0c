#pragma once

#include "backends/cpu/codegen/value.h"

/// The common transcendental functions as vector code, for float32 and float64 unless said otherwise. Each is within
/// 4 units in the last place, and treats NaN, infinities, signed zeros and subnormal numbers as the C library does.
namespace ramie::detail::cpu::math {

Value exp(Value x);
Value expm1(Value x);
Value log(Value x);
Value log1p(Value x);
Value logistic(Value x);
Value tanh(Value x);

/// Only for |x| up to `kLargestAngle`.
Value sin(Value x);
Value cos(Value x);
inline constexpr double kLargestAngle = 1e4;

/// Only for float32.
Value erf(Value x);
Value erfc(Value x);
Value erfinv(Value x);

}  // namespace ramie::detail::cpu::math
