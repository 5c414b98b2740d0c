#pragma once

#include <optional>
#include <utility>

#include "ramie/array.h"

/// A polynomial is its coefficients along the first axis, the highest first.
namespace ramie::polynomial {

/// Of integers it is an integer.
Array evaluate(const Operand& p, const Operand& x);
Array multiply(const Operand& p, const Operand& q);
/// The quotient, and the remainder with as many coefficients as p.
std::pair<Array, Array> divide(const Operand& p, const Operand& q);
Array from_roots(const Operand& roots);
/// Complex. The first coefficient must not be zero.
Array roots(const Operand& p);
/// For each element of x, a last axis of its powers from `count - 1` down to 0.
Array vander(const Operand& x, std::int64_t count);

}  // namespace ramie::polynomial
