#pragma once

#include <utility>

#include "ramie/array.h"

// Elementwise functions of integers, and of the bits of floats.
namespace ramie {

/// How many bits are set, and how many zeros lead.
Array population_count(const Operand& x);
Array leading_zeros(const Operand& x);
/// The half of the product that `*` drops.
Array multiply_high(const Operand& x, const Operand& y);
Array gcd(const Operand& x, const Operand& y);
Array lcm(const Operand& x, const Operand& y);

/// A fraction of size from 0.5 up to 1, and the int32 power of two that makes it x.
std::pair<Array, Array> frexp(const Operand& x);
/// x * 2 ** exponent, rounded once.
Array ldexp(const Operand& x, const Operand& exponent);
/// x, rounded as if its format had only so many bits and no subnormal numbers.
Array reduce_precision(const Operand& x, std::int64_t exponent_bits, std::int64_t mantissa_bits);

}  // namespace ramie
