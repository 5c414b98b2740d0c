#pragma once

#include "core/ir/scalar/code.h"

// The common transcendental functions, for float32 and float64, as code without branches. Each but polygamma is within
// 4 units in the last place, and treats NaN, infinities, signed zeros and subnormal numbers as the C library does.

namespace ramie::detail::scalar {

Value exp(Value x);
Value expm1(Value x);
Value log(Value x);
Value log1p(Value x);
Value logistic(Value x);
Value tanh(Value x);
Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);
Value sinh(Value x);
Value cosh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value erf(Value x);
Value erfc(Value x);
Value erfinv(Value x);
Value polygamma(Value order, Value x);

/// These two take float32, and work in float64.
Value pow_of_float(Value base, Value exponent);
Value lgamma_of_float(Value x);

/// Hurwitz's zeta, the sum of (q + k)^-s over all k from 0, for s of 1 or more, and whole if q is negative. For s = 1,
/// where that has no end, it is -digamma(q).
Value hurwitz_sum(Value s, Value q);

}  // namespace ramie::detail::scalar
