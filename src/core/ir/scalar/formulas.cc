#include "core/ir/scalar/formulas.h"

#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/ir/scalar/transcendental.h"

namespace ramie::detail::scalar {
namespace {

using P = Primitive;

/// A negative base has only whole powers, and at a pole only an even one has a sign.
Value zeta(Value s, Value q) {
  const Value is_pole = (q <= 0) & (q == floor(q));
  const Value is_defined = (s >= 1) & (q == q) & ((q >= 0) | (s == select(is_pole, floor(s * 0.5) * 2, floor(s))));
  return select(is_defined, select(is_pole | (s == 1), s.like(HUGE_VAL), hurwitz_sum(s, q)), s.like(NAN));
}

/// While the quotient fits the mantissa, one fused step is exact. A quotient that was rounded up overshoots by one.
Value float_remainder(Value x, Value y) {
  const Value size = abs(y), count = floor(abs(x) / size), rest = fma(-count, size, abs(x));
  const Value is_far = ~(count < 1 / finfo(x.dtype).eps) | (size == HUGE_VAL);
  return select(is_far, call_where(is_far, "fmod", {x, y}), copysign(select(rest < 0, rest + size, rest), x));
}

Value on_floats(Primitive primitive, Value x, Value y, DType widest) {
  const auto widened = [&](Value (*function)(Value, Value)) {
    return convert(function(convert(x, widest), convert(y, widest)), x.dtype);
  };
  switch (primitive) {
    case P::abs: return abs(x);
    case P::floor: return floor(x);
    case P::ceil: return emit(Opcode::ceil, {x});
    case P::round: return emit(Opcode::round, {x});
    case P::divide: return x / y;
    case P::sqrt: return sqrt(x);
    case P::rsqrt: return 1 / sqrt(x);
    case P::exp: return exp(x);
    case P::expm1: return expm1(x);
    case P::log: return log(x);
    case P::log1p: return log1p(x);
    case P::logistic: return logistic(x);
    case P::tanh: return tanh(x);
    case P::sin: return sin(x);
    case P::cos: return cos(x);
    case P::erf: return erf(x);
    case P::erfc: return erfc(x);
    case P::erfinv: return erfinv(x);
    case P::polygamma: return widened(polygamma);
    case P::zeta: return widened(zeta);
    case P::tan: return tan(x);
    case P::asin: return asin(x);
    case P::acos: return acos(x);
    case P::atan: return atan(x);
    case P::atan2: return atan2(x, y);
    case P::sinh: return sinh(x);
    case P::cosh: return cosh(x);
    case P::asinh: return asinh(x);
    case P::acosh: return acosh(x);
    case P::atanh: return atanh(x);
    case P::lgamma: return x.dtype != widest ? lgamma_of_float(x) : call("lgamma", {x});
    case P::pow: return x.dtype != widest ? pow_of_float(x, y) : call("pow", {x, y});
    case P::cbrt: return call("cbrt", {x});
    case P::fmod: return float_remainder(x, y);
    default: internal_error("a primitive has no formula for floats");
  }
}

/// Threefry-2x32 with 20 rounds (Salmon and others, 2011).
Value threefry(Value key, Value counter) {
  constexpr std::array<std::array<int, 4>, 2> kRotations = {{{13, 15, 26, 6}, {17, 29, 16, 24}}};
  const Value key_high = convert(key >> 32, uint32), key_low = convert(key, uint32);
  const std::array schedule = {key_high, key_low, key_high ^ key_low ^ 0x1BD11BDA};
  Value high = convert(counter >> 32, uint32) + schedule[0];
  Value low = convert(counter, uint32) + schedule[1];
  for (int group = 1; group <= 5; ++group) {
    for (const int bits : kRotations[(group - 1) % 2]) {
      high = high + low;
      low = (low << bits | low >> (32 - bits)) ^ high;
    }
    high = high + schedule[group % 3];
    low = low + schedule[(group + 1) % 3] + group;
  }
  return convert(high, uint64) << 32 | convert(low, uint64);
}

/// To a negative power it is truncated, as a quotient is.
Value integer_power(Value base, Value exponent) {
  const Value one = base.like(1);
  const Value vanishes = (exponent < 0) & (base != 1) & (base != -1);
  Value power = one;
  for (int bit = 0; bit < bit_width(base.dtype); ++bit, base = base * base)
    power = power * select((exponent >> bit & 1) != 0, base, one);
  return select(vanishes, base.like(0), power);
}

Value on_integers(Primitive primitive, Value x, Value y) {
  const bool is_signed = is_signed_integer(x.dtype);
  const int last_bit = bit_width(x.dtype) - 1;
  const auto would_trap = [&] { return is_signed ? (y == 0) | (y == -1) : y == 0; };
  const auto safe_divisor = [&] { return select(would_trap(), y.like(1), y); };
  const auto within_width = [&] { return bitcast(y, word_dtype(y.dtype)) <= last_bit; };
  switch (primitive) {
    case P::abs: return is_signed ? select(x < 0, -x, x) : x;
    case P::floor:
    case P::ceil:
    case P::round: return x;
    case P::truncate_divide: return select(y == 0, x.like(-1), select(would_trap(), -x, x / safe_divisor()));
    case P::fmod: return x % safe_divisor();
    case P::pow: return integer_power(x, y);
    case P::bitwise_not: return ~x;
    case P::bitwise_and: return x & y;
    case P::bitwise_or: return x | y;
    case P::bitwise_xor: return x ^ y;
    case P::left_shift: return select(within_width(), x << (y & last_bit), x.like(0));
    case P::right_shift: return select(within_width(), x >> (y & last_bit), is_signed ? x >> last_bit : x.like(0));
    case P::threefry: return threefry(x, y);
    default: internal_error("a primitive has no formula for integers");
  }
}

Value arithmetic(Primitive primitive, Value x, Value y, DType widest) {
  const auto unless_nan = [&](Value other) { return is_floating(x.dtype) ? select(x != x, x, other) : other; };
  switch (primitive) {
    case P::negative: return -x;
    case P::sign: return select(x > 0, x.like(1), select(x < 0, x.like(-1), x));
    case P::add: return x + y;
    case P::subtract: return x - y;
    case P::multiply: return x * y;
    case P::maximum: return unless_nan(select(x > y, x, y));
    case P::minimum: return unless_nan(select(x < y, x, y));
    case P::equal: return x == y;
    case P::not_equal: return x != y;
    case P::less: return x < y;
    case P::less_equal: return x <= y;
    default: return is_floating(x.dtype) ? on_floats(primitive, x, y, widest) : on_integers(primitive, x, y);
  }
}

/// On the bits, since the neighbour of a half has to be found among halves.
Value nextafter(Value from, Value toward) {
  const DType word = word_dtype(from.dtype);
  const Value x = convert(from, compute_dtype(from.dtype)), y = convert(toward, x.dtype);
  const Value bits = bitcast(from, word);
  const Value least = (bitcast(toward, word) & std::uint64_t{1} << (bit_width(word) - 1)) | 1;
  const Value next = select(x == 0, least, select((x < y) ^ (x > 0), bits - 1, bits + 1));
  return select((x != x) | (y != y), from.like(NAN), select(x == y, toward, bitcast(next, from.dtype)));
}

Value multiply_pairs(Value x, Value y) {
  const auto low = [](Value pair) { return bitcast(bitcast(pair, uint32) << 16, float32); };
  const auto high = [](Value pair) { return bitcast(bitcast(pair, uint32) >> 16 << 16, float32); };
  return multiply_add(low(x), low(y), high(x) * high(y));
}

}  // namespace

size_t Signature::operand_count() const {
  if (primitive == P::select || primitive == P::multiply_add) return 3;
  return has_traits(primitive, PrimitiveTraits::binary) || primitive == P::multiply_pairs ? 2 : 1;
}

Value apply(Primitive primitive, DType to, std::span<const Value> operands, DType widest) {
  const Value first = operands.front();
  switch (primitive) {
    case P::select: return select(first, operands[1], operands[2]);
    case P::multiply_add: return multiply_add(first, operands[1], operands[2]);
    case P::multiply_pairs: return multiply_pairs(first, operands[1]);
    case P::nextafter: return nextafter(first, operands[1]);
    case P::bitcast: return bitcast(first, to);
    default: break;
  }
  if (!is_arithmetic(primitive)) return convert(first, to);
  const Value x = convert(first, compute_dtype(first.dtype));
  return convert(arithmetic(primitive, x, is_unary(primitive) ? x : convert(operands[1], x.dtype), widest), to);
}

Code formula_of(Signature signature, DType widest) {
  Code code;
  std::vector<Value> operands;
  while (operands.size() < signature.operand_count()) {
    const bool is_condition = signature.primitive == P::select && operands.empty();
    operands.push_back(Value::parameter(code, is_condition ? bool_ : signature.from));
  }
  const Value result = apply(signature.primitive, signature.to, operands, widest);
  if (result.index + 1 < code.size() || result.index < operands.size()) emit(Opcode::bitcast, {result});
  return code;
}

}  // namespace ramie::detail::scalar
