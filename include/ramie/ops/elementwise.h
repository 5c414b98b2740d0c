#pragma once

#include <optional>

#include "ramie/array.h"

// Operands are broadcast against each other and promoted to one dtype. Functions of real numbers take integers too,
// as floats. Nothing traps: integers wrap, and docs/ops.md gives the result of each edge case.

namespace ramie {

Array negative(const Operand& x);
Array abs(const Operand& x);
Array sign(const Operand& x);
Array floor(const Operand& x);
Array ceil(const Operand& x);
Array trunc(const Operand& x);
/// To the nearest whole number, ties to even.
Array round(const Operand& x);

Array square(const Operand& x);
Array reciprocal(const Operand& x);
Array sqrt(const Operand& x);
/// 1 / sqrt(x).
Array rsqrt(const Operand& x);
Array cbrt(const Operand& x);

Array exp(const Operand& x);
Array exp2(const Operand& x);
Array expm1(const Operand& x);
Array log(const Operand& x);
Array log2(const Operand& x);
Array log10(const Operand& x);
Array log1p(const Operand& x);
/// 1 / (1 + exp(-x)).
Array logistic(const Operand& x);
/// log(exp(a) + exp(b)), without overflow.
Array logaddexp(const Operand& a, const Operand& b);

Array sin(const Operand& x);
Array cos(const Operand& x);
Array tan(const Operand& x);
Array asin(const Operand& x);
Array acos(const Operand& x);
Array atan(const Operand& x);
/// The angle of the point (b, a).
Array atan2(const Operand& a, const Operand& b);
Array hypot(const Operand& a, const Operand& b);
Array sinh(const Operand& x);
Array cosh(const Operand& x);
Array tanh(const Operand& x);
Array asinh(const Operand& x);
Array acosh(const Operand& x);
Array atanh(const Operand& x);

Array erf(const Operand& x);
Array erfc(const Operand& x);
Array erfinv(const Operand& x);
Array lgamma(const Operand& x);
Array digamma(const Operand& x);
/// The a-th derivative of digamma at b.
Array polygamma(const Operand& a, const Operand& b);

Array add(const Operand& a, const Operand& b);
Array subtract(const Operand& a, const Operand& b);
Array multiply(const Operand& a, const Operand& b);
/// True division: integers give floats.
Array divide(const Operand& a, const Operand& b);
/// The quotient rounded down, and the remainder with the sign of b, as in Python.
Array floor_divide(const Operand& a, const Operand& b);
Array remainder(const Operand& a, const Operand& b);
/// The quotient of integers rounded toward zero, and the remainder with the sign of a, as in C++.
Array truncate_divide(const Operand& a, const Operand& b);
Array fmod(const Operand& a, const Operand& b);
/// A small plain integer as the exponent is multiplied out.
Array pow(const Operand& base, const Operand& exponent);
/// NaN if either is. At a tie each operand gets half the gradient.
Array maximum(const Operand& a, const Operand& b);
Array minimum(const Operand& a, const Operand& b);
Array clip(const Operand& x, const Operand& low, const Operand& high);
Array copysign(const Operand& magnitude, const Operand& sign);
Array nextafter(const Operand& a, const Operand& b);

Array equal(const Operand& a, const Operand& b);
Array not_equal(const Operand& a, const Operand& b);
Array less(const Operand& a, const Operand& b);
Array less_equal(const Operand& a, const Operand& b);
Array greater(const Operand& a, const Operand& b);
Array greater_equal(const Operand& a, const Operand& b);
Array isnan(const Operand& x);
Array isinf(const Operand& x);
Array isfinite(const Operand& x);
Array signbit(const Operand& x);

Array logical_not(const Operand& x);
Array logical_and(const Operand& a, const Operand& b);
Array logical_or(const Operand& a, const Operand& b);
Array logical_xor(const Operand& a, const Operand& b);
Array bitwise_not(const Operand& x);
Array bitwise_and(const Operand& a, const Operand& b);
Array bitwise_or(const Operand& a, const Operand& b);
Array bitwise_xor(const Operand& a, const Operand& b);
Array left_shift(const Operand& a, const Operand& b);
/// Signed integers keep their sign.
Array right_shift(const Operand& a, const Operand& b);

/// a where the condition holds, else b.
Array where(const Operand& condition, const Operand& a, const Operand& b);
/// Floats saturate to integers, and NaN becomes 0.
Array astype(const Operand& x, DType dtype);
/// The same bits as another dtype of the same width.
Array bitcast(const Operand& x, DType dtype);
/// x, as a constant to every derivative.
Array stop_gradient(const Operand& x);

inline Array operator-(const Operand& x) { return negative(x); }
inline Array operator~(const Operand& x) { return bitwise_not(x); }
inline Array operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Array operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Array operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Array operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Array operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
inline Array operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
inline Array operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
inline Array operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
inline Array operator<<(const Operand& a, const Operand& b) { return left_shift(a, b); }
inline Array operator>>(const Operand& a, const Operand& b) { return right_shift(a, b); }
inline Array operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Array operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
inline Array operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Array operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Array operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Array operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }

// These give the variable a new array. Other handles to the old one see no change.
inline Array& operator+=(Array& a, const Operand& b) { return a = add({a, b.where}, b); }
inline Array& operator-=(Array& a, const Operand& b) { return a = subtract({a, b.where}, b); }
inline Array& operator*=(Array& a, const Operand& b) { return a = multiply({a, b.where}, b); }
inline Array& operator/=(Array& a, const Operand& b) { return a = divide({a, b.where}, b); }

}  // namespace ramie
