#pragma once

#include <optional>

#include "ramie/array.h"
#include "ramie/ops/primitives.h"

// Operands are broadcast against each other and promoted to one dtype. Functions of real numbers take integers too,
// as floats. Nothing traps: integers wrap, and docs/ops.md gives the result of each edge case.

namespace ramie {

#define RAMIE_OPERANDS_unary const Operand& x
#define RAMIE_OPERANDS_binary const Operand &x, const Operand &y
#define RAMIE_OPERANDS_comparison RAMIE_OPERANDS_binary
#define RAMIE_DECLARE(name, operands, ...) Array name(RAMIE_OPERANDS_##operands);
RAMIE_ELEMENTWISE_PRIMITIVES(RAMIE_DECLARE)
#undef RAMIE_DECLARE

Array trunc(const Operand& x);

Array square(const Operand& x);
Array reciprocal(const Operand& x);

Array exp2(const Operand& x);
Array log2(const Operand& x);
Array log10(const Operand& x);
/// log(exp(a) + exp(b)), without overflow.
Array logaddexp(const Operand& a, const Operand& b);

Array hypot(const Operand& a, const Operand& b);

Array digamma(const Operand& x);

/// The quotient rounded down, and the remainder with the sign of b, as in Python.
Array floor_divide(const Operand& a, const Operand& b);
Array remainder(const Operand& a, const Operand& b);
/// A small plain integer as the exponent is multiplied out.
Array pow(const Operand& base, const Operand& exponent);
Array clip(const Operand& x, const Operand& low, const Operand& high);
Array copysign(const Operand& magnitude, const Operand& sign);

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

Array real(const Operand& z);
Array imag(const Operand& z);
Array conj(const Operand& z);
Array angle(const Operand& z);
Array make_complex(const Operand& re, const Operand& im);
Array polar(const Operand& size, const Operand& angle);

/// a where the condition holds, else b.
Array where(const Operand& condition, const Operand& a, const Operand& b);
/// Floats saturate to integers, NaN becomes 0, and a complex number its real part.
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
