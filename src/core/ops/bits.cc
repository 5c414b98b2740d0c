#include "core/ops/promotion.h"
#include "ramie/control_flow.h"

namespace ramie {

using namespace detail;

namespace {

std::array<Array, 2> as_integers(const Array& x, const Array& y) {
  const WeakDType dtype = promote(weak_dtype(x), weak_dtype(y));
  if (!is_integer(dtype.dtype)) fail("needs integers, not {}", name_of(dtype.dtype));
  const Shape shape = broadcast_shape(std::array{x, y});
  return {broadcast_to(promote_to(x, dtype), shape), broadcast_to(promote_to(y, dtype), shape)};
}

Array as_word(const Array& x) { return bitcast(as_integers(x, x)[0], word_dtype(x.dtype())); }

/// For exponents that float64 has.
Array power_of_two(const Array& exponent) { return bitcast((astype(exponent, int64) + 1023) << 52, float64); }

}  // namespace

Array population_count(const Operand& x) {
  const Scope scope("population_count", x.where);
  Array counts = as_word(x);
  const std::uint64_t all_set = Scalar::highest(counts.dtype()).bits;
  for (int width = 1; width < bit_width(x.dtype()); width *= 2) {
    const std::uint64_t low_halves = all_set / ((std::uint64_t{1} << width) + 1);
    counts = (counts & low_halves) + (counts >> width & low_halves);
  }
  return convert(counts, weak_dtype(x));
}

Array leading_zeros(const Operand& x) {
  const Scope scope("leading_zeros", x.where);
  Array smeared = as_word(x);
  for (int width = 1; width < bit_width(x.dtype()); width *= 2) smeared = smeared | smeared >> width;
  return convert(population_count(~smeared), weak_dtype(x));
}

Array multiply_high(const Operand& x, const Operand& y) {
  const Scope scope("multiply_high", x.where);
  const auto [first, second] = as_integers(x, y);
  const Array a = as_word(first), b = as_word(second);
  const int half = bit_width(a.dtype()) / 2;
  const auto low = [&](const Array& word) { return word & ((std::uint64_t{1} << half) - 1); };
  const Array middle = (a >> half) * low(b) + (low(a) * low(b) >> half);
  const Array high = (a >> half) * (b >> half) + (middle >> half) + ((low(a) * (b >> half) + low(middle)) >> half);
  return is_unsigned(first.dtype()) ? high
                                    : astype(high - where(first < 0, b, 0) - where(second < 0, a, 0), first.dtype());
}

Array gcd(const Operand& x, const Operand& y) {
  const Scope scope("gcd", x.where);
  using Two = std::array<Array, 2>;
  const auto reduce_once = [](const Two& now) { return Two{where(now[1] == 0, now[0], now[1]), fmod(now[0], now[1])}; };
  return abs(while_loop([](const Two& now) { return any(now[1]); }, reduce_once, as_integers(x, y))[0]);
}

Array lcm(const Operand& x, const Operand& y) {
  const Scope scope("lcm", x.where);
  return abs(x) * abs(truncate_divide(y, maximum(gcd(x, y), 1)));
}

std::pair<Array, Array> frexp(const Operand& x) {
  const Scope scope("frexp", x.where);
  const Array wide = astype(as_floating(x), float64);
  const Array lift = where(abs(wide) < 1, 64, 0);  // Makes a subnormal number normal.
  const Array stored = astype(bitcast(ldexp(wide, lift), int64) >> 52 & 0x7ff, int32);
  const Array exponent = astype(where((wide == 0) | ~isfinite(wide), 0, stored - 1022 - lift), int32);
  return {ldexp(x, -exponent), exponent};
}

Array ldexp(const Operand& x, const Operand& exponent) {
  const Scope scope("ldexp", x.where);
  if (is_inexact(exponent.dtype())) fail("the exponent must be an integer, not {}", type_name(exponent));
  // In three steps that each have a factor. The last is the largest, so that only it can round.
  const Array whole = clip(astype(astype(exponent, float64), int32), -2200, 2200);
  const Array last = clip(whole, -1000, 1000), half = (whole - last) >> 1;
  const Array scaled = astype(as_floating(x), float64) * power_of_two(half) * power_of_two(whole - last - half);
  return convert(scaled * power_of_two(last), floating(weak_dtype(x)));
}

Array reduce_precision(const Operand& x, int64_t exponent_bits, int64_t mantissa_bits) {
  const Scope scope("reduce_precision", x.where);
  if (exponent_bits < 1 || mantissa_bits < 0) fail("needs a bit for the exponent, and no negative count");
  const Array wide = stop_gradient(astype(as_floating(x), float64));
  Array rounded = wide;
  if (const int64_t dropped = 52 - mantissa_bits; dropped > 0) {
    const Array word = bitcast(wide, int64);
    rounded =
        bitcast((word + ((int64_t{1} << (dropped - 1)) - 1) + (word >> dropped & 1)) >> dropped << dropped, float64);
  }
  if (exponent_bits <
      bit_width(floating(weak_dtype(x)).dtype) - 1 - finfo(floating(weak_dtype(x)).dtype).mantissa_bits) {
    const double beyond = std::ldexp(1, 1 << (exponent_bits - 1));
    rounded = rounded * where(abs(rounded) >= beyond, INFINITY, abs(rounded) >= 4 / beyond);
  }
  // It has the slope of x itself.
  const Array unit_slope = where(isfinite(x), x - stop_gradient(x), 0);
  return convert(where(isnan(wide), wide, rounded), floating(weak_dtype(x))) - (0 - unit_slope);
}

}  // namespace ramie
