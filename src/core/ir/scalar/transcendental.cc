#include "core/ir/scalar/transcendental.h"

#include <cmath>
#include <numbers>
#include <vector>

// Arguments are reduced to a range where a Taylor series converges fast, and the series is cut where the dtype's
// precision ends. The error functions use polynomials fitted for least relative error.

namespace ramie::detail::scalar {
namespace {

int by_precision(Value x, int for_float32, int for_float64) { return x.dtype == float32 ? for_float32 : for_float64; }
int mantissa_bits(Value x) { return finfo(x.dtype).mantissa_bits; }
int exponent_bias(Value x) { return by_precision(x, 127, 1023); }
Value as_integer(Value x) { return bitcast(x, x.dtype == float32 ? int32 : int64); }

// These two let NaN through.
Value at_most(Value x, double limit) { return select(x > limit, x.like(limit), x); }
Value at_least(Value x, double limit) { return select(x < limit, x.like(limit), x); }

/// The lowest coefficient first.
Value polynomial(Value x, const std::vector<double>& coefficients) {
  Value sum = x.like(coefficients.back());
  for (size_t k = coefficients.size() - 1; k-- > 0;) sum = multiply_add(sum, x, x.like(coefficients[k]));
  return sum;
}

Value series(Value x, int terms, FunctionRef<double(int)> coefficient) {
  std::vector<double> coefficients(terms);
  for (int k = 0; k < terms; ++k) coefficients[k] = coefficient(k);
  return polynomial(x, coefficients);
}

double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
double alternating(int k) { return k % 2 == 0 ? 1 : -1; }

/// x = count * period + rest, with the rest at most half a period.
struct Reduced {
  Value count;  ///< An integer.
  Value rest;
};

/// The period is the sum of its parts, the largest first, each exact in the dtype.
Reduced reduced(Value x, const std::vector<double>& period) {
  // Adding this pushes the fraction out of the mantissa, whose low bits are then the nearest whole number.
  const Value shifter = x.like(std::ldexp(1.5, mantissa_bits(x)));
  const Value shifted = multiply_add(x, x.like(1 / period[0]), shifter);
  for (const double part : period) x = fma(shifted - shifter, x.like(-part), x);
  return {as_integer(shifted) - as_integer(shifter), x};
}

std::vector<double> ln2_parts(Value x) {
  if (x.dtype == float32) return {0x1.62e43p-1, -0x1.05c61p-29};
  return {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
}

std::vector<double> half_pi_parts(Value x) {
  if (x.dtype == float32) return {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
  return {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
}

Value power_of_two(Value exponent, Value like) {
  return bitcast((exponent + exponent_bias(like)) << mantissa_bits(like), like.dtype);
}

/// exp(r) - 1, for |r| up to ln 2 / 2.
Value expm1_near_zero(Value r) {
  return multiply_add(r * r, series(r, by_precision(r, 6, 12), [](int k) { return 1 / factorial(k + 2); }), r);
}

double overflow_threshold(Value x) { return (exponent_bias(x) + 1.25) * std::numbers::ln2; }

/// exp(x) * 2^shift. It scales in two steps, since the power of two may itself be subnormal or infinite.
Value scaled_exp(Value x, int shift) {
  const auto [count, r] = reduced(at_most(x, overflow_threshold(x) - shift * std::numbers::ln2), ln2_parts(x));
  const Value power = shift == 0 ? count : count + shift;
  const Value half = power >> 1;
  return (expm1_near_zero(r) + 1) * power_of_two(half, x) * power_of_two(power - half, x);
}

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
struct Angle {
  Value quarters, sine, cosine;
};

Angle reduced_angle(Value x) {
  const auto [count, r] = reduced(x, half_pi_parts(x));
  const Value square = r * r;
  const int terms = by_precision(x, 4, 8);
  const Value odd = series(square, terms, [](int k) { return -alternating(k) / factorial(2 * k + 3); });
  return {count, multiply_add(r * square, odd, r),
          series(square, terms + 2, [](int k) { return alternating(k) / factorial(2 * k); })};
}

/// sin(x + quarters * pi / 2).
Value turned_sine(Value x, int quarters) {
  const Angle angle = reduced_angle(x);
  const Value quadrant = angle.quarters + quarters;
  const Value magnitude = select((quadrant & 1) == 0, angle.sine, angle.cosine);
  return select((quadrant & 2) == 0, magnitude, -magnitude);
}

/// The angle of the point (x, y), for y >= 0. It is turned to within pi / 8 of the axis, by a multiple of pi / 4.
Value upper_angle(Value y, Value x) {
  constexpr double kTangent = std::numbers::sqrt2 - 1;
  const Value run = abs(x), is_flat = y <= run * kTangent, is_steep = run <= y * kTangent;
  const Value ratio = select(is_flat, y, select(is_steep, -run, y - run)) /  //
                      select(is_flat, run, select(is_steep, y, y + run));
  const Value own = select(is_flat, x.like(0), select(is_steep, x.like(1), x.like(0.5)));
  const Value r = select(x < 0, -ratio, ratio), quarters = select(x < 0, 2 - own, own);
  const Value rest = series(r * r, by_precision(x, 8, 20), [](int k) { return -alternating(k) / (2 * k + 3); });
  const std::vector<double> half_pi = half_pi_parts(x);
  const Value small = multiply_add(r * r * r, rest, quarters * half_pi[1]);
  return multiply_add(quarters, x.like(half_pi[0]), r + small);
}

Value cosine_of_sine(Value x) { return sqrt((1 - x) * (1 + x)); }

/// log(1 + usual) or, where `x` is so large that this is log(2 x) and `usual` may have overflowed, that.
Value log_of_twice(Value x, Value usual) {
  const Value is_large = x > 1 / finfo(x.dtype).eps;
  return log1p(select(is_large, x, usual)) + select(is_large, x.like(std::numbers::ln2), x.like(0));
}

/// erfc |x|. Its exponential is the very one of the derivative, so a kernel that has both computes it once.
Value erfc_of_magnitude(Value x) {
  const Value u = (2 - abs(x)) / (4 + 2 * abs(x));
  const Value scaled = polynomial(u, {0.510791357, 0.687160925, 0.55894304, 0.145743605, -0.172022545, -0.10296335,
                                      0.0973737187, 0.0464863048, -0.0677327879, 0.0119840206}) /
                       (1 + 0.5 * abs(x));
  const Value square = x * x;
  const Value lost = fma(-x, x, square);  // The exponential would magnify the square's rounding.
  return select(abs(x) > 10.1, x.like(0), multiply_add(scaled, lost, scaled) * exp(-square));
}

/// Beyond a large angle the reduction loses digits. Only there is the C library called.
Value unless_far(Value x, Value usual, const char* function) {
  const Value is_far = abs(x) > 1e4;
  return select(is_far, call_where(is_far, function, {x}), usual);
}

/// For |x| up to 0.9 in float32, and 0.5 in float64.
Value erf_near_zero(Value x) {
  return x * series(x * x, by_precision(x, 10, 13),
                    [](int k) { return 2 * std::numbers::inv_sqrtpi * alternating(k) / (factorial(k) * (2 * k + 1)); });
}

Value erfinv_of_double(Value x) {
  // Winitzki's guess is good to 0.2%. From there Halley's method triples the correct digits at each step.
  constexpr double kShape = 0.147;
  const Value size = abs(x);
  const Value w = -log((1 - size) * (1 + size));
  const Value half = w * 0.5 - 2 / (std::numbers::pi * kShape);
  Value y = select(size < 0.01, size * (0.5 / std::numbers::inv_sqrtpi), sqrt(sqrt(half * half + w / kShape) + half));
  for (int step = 0; step < 3; ++step) {
    const Value error = select(size < 0.5, erf_near_zero(y) - size, (1 - size) - call_where(size >= 0.5, "erfc", {y}));
    y = y - error / (2 * std::numbers::inv_sqrtpi * exp(-(y * y)) + y * error);
  }
  return copysign(select(size == 1, x.like(HUGE_VAL), y), x);
}

/// For positive q. It is only right where it `is_needed`.
Value sum_of_powers(Value s, Value q, Value is_needed) {
  // Ten terms, and Euler and Maclaurin's series, in Bernoulli numbers, for the rest.
  const Value needs_pow = is_needed & (s != 1) & (s != 2);
  const auto power = [&](Value base) {
    const Value inverse = 1 / base;
    return select(s == 1, inverse, select(s == 2, inverse * inverse, call_where(needs_pow, "pow", {base, -s})));
  };
  const Value a = q + 10;
  const Value last = power(a);
  Value sum = last * 0.5;
  Value factor = last * (s / (2 * a));
  int k = 2;
  for (const double bernoulli : {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510}) {
    sum = sum + bernoulli * factor;
    factor = factor * ((s + (k - 1)) / a) * ((s + k) / a) * (1.0 / ((k + 1) * (k + 2)));
    k += 2;
  }
  for (k = 9; k >= 0; --k) sum = sum + power(q + k);
  const Value integral = select(s == 2, 1 / a, call_where(needs_pow, "pow", {a, 1 - s}) / (s - 1));
  return sum + select(s == 1, -log(a), integral);
}

}  // namespace

Value exp(Value x) {
  // What would underflow to zero is not computed, since some processors are very slow at that.
  const Value vanishes = x < -(exponent_bias(x) + mantissa_bits(x)) * std::numbers::ln2;
  return select(vanishes, x.like(0), scaled_exp(select(vanishes, x.like(0), x), 0));
}

Value expm1(Value x) {
  const auto [count, r] = reduced(at_least(at_most(x, overflow_threshold(x)), -50), ln2_parts(x));
  const Value half_scale = power_of_two(count - 1, x);
  return select(abs(x) < finfo(x.dtype).eps, x, multiply_add(half_scale, expm1_near_zero(r), half_scale - 0.5) * 2);
}

Value log(Value x) {
  // x = 2^e * (1 + f), with 1 + f between the roots of 1/2 and 2.
  const int shift = mantissa_bits(x);
  const Value subnormal = x < finfo(x.dtype).tiny;
  const Value bits = as_integer(select(subnormal, x * std::ldexp(1, shift), x));
  const Value exponent = (bits - as_integer(x.like(std::numbers::sqrt2 / 2))) >> shift;
  const Value f = bitcast(bits - (exponent << shift), x.dtype) - 1;
  const Value e = convert(convert(exponent, int32), x.dtype) - select(subnormal, x.like(shift), x.like(0));

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f, which leaves f itself as the leading term.
  const Value s = f / (2 + f);
  const Value rest = s * s * series(s * s, by_precision(x, 4, 10), [](int k) { return 2.0 / (2 * k + 3); });
  const std::vector<double> ln2 = ln2_parts(x);
  const Value result = multiply_add(e, x.like(ln2[0]), multiply_add(e, x.like(ln2[1]), multiply_add(s, rest - f, f)));
  return select((x > 0) & (x < HUGE_VAL), result, select(x == 0, x.like(-HUGE_VAL), select(x < 0, x.like(NAN), x)));
}

Value log1p(Value x) {
  const Value u = x + 1;
  const Value correction = select((u > 0) & (u < HUGE_VAL), (x - (u - 1)) / u, x.like(0));  // For what u rounded away.
  return select(u == 1, x, log(u) + correction);
}

Value logistic(Value x) {
  const Value e = exp(-abs(x));
  return select(x < 0, e, x.like(1)) / (1 + e);
}

Value tanh(Value x) {
  const Value t = expm1(2 * at_most(abs(x), 20));
  // Near 1, t / (t + 2) would wobble as its divisor rounds, and a larger x could give less.
  const Value share = at_most(t, 2) / (t + 2);
  return copysign(select(t > 2, 1 - share, share), x);
}

Value sin(Value x) { return unless_far(x, select(x == 0, x, turned_sine(x, 0)), "sin"); }
Value cos(Value x) { return unless_far(x, turned_sine(x, 1), "cos"); }

Value tan(Value x) {
  const Angle angle = reduced_angle(x);
  const Value is_even = (angle.quarters & 1) == 0;
  const Value ratio = select(is_even, angle.sine, -angle.cosine) / select(is_even, angle.cosine, angle.sine);
  return unless_far(x, select(x == 0, x, ratio), "tan");
}

Value asin(Value x) { return copysign(upper_angle(abs(x), cosine_of_sine(x)), x); }
Value acos(Value x) { return upper_angle(cosine_of_sine(x), x); }
Value atan(Value x) { return copysign(upper_angle(abs(x), x.like(1)), x); }

Value atan2(Value y, Value x) {
  const Value size = abs(x) + abs(y);
  const Value is_usual = (size > finfo(x.dtype).tiny / finfo(x.dtype).eps) & (size < HUGE_VAL);
  return select(is_usual, copysign(upper_angle(abs(y), x), y), call_where(is_usual == 0, "atan2", {y, x}));
}

Value sinh(Value x) {
  const Value odd = series(x * x, by_precision(x, 5, 9), [](int k) { return 1 / factorial(2 * k + 3); });
  const Value half = scaled_exp(abs(x), -1);
  return copysign(select(abs(x) < 1, multiply_add(x * x * x, odd, x), half - 0.25 / half), x);
}

Value cosh(Value x) {
  const Value half = scaled_exp(abs(x), -1);
  return half + 0.25 / half;
}

Value asinh(Value x) { return copysign(log_of_twice(abs(x), abs(x) + x * x / (1 + sqrt(1 + x * x))), x); }

Value acosh(Value x) {
  const Value t = x - 1;
  return select(t < 0, x.like(NAN), log_of_twice(x, t + sqrt(t * (t + 2))));
}

Value atanh(Value x) { return copysign(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x); }

Value pow_of_float(Value base, Value exponent) {
  const Value is_usual = (base >= 0) & (exponent != 0) & (abs(exponent) < HUGE_VAL) & (as_integer(base) >= 0);
  const Value power = exp(convert(exponent, float64) * log(convert(base, float64)));
  return select(is_usual, convert(power, float32), call_where(is_usual == 0, "pow", {base, exponent}));
}

Value lgamma_of_float(Value x) {
  // Stirling's series, from 8 up. Below that, gamma(x) is gamma(x + 8) over the factors between.
  const Value own = convert(x, float64), is_small = own < 8;
  Value factors = own;
  for (int k = 1; k < 8; ++k) factors = factors * (own + k);
  const Value z = select(is_small, own + 8, own), inverse = 1 / z;
  const Value rest =
      polynomial(inverse * inverse, {1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156});
  const Value large =
      (z - 0.5) * log(z) - z + multiply_add(inverse, rest, z.like(0.5 * std::log(2 * std::numbers::pi)));
  const Value value = convert(large - log(select(is_small, factors, z.like(1))), float32);
  const Value is_usual = (x > 0) & (x < HUGE_VAL);
  return select(is_usual, select((x == 1) | (x == 2), x.like(0), value), call_where(is_usual == 0, "lgamma", {x}));
}

Value erf(Value x) {
  if (x.dtype == float64) return call("erf", {x});
  return select(abs(x) < 0.9, erf_near_zero(x), copysign(1 - erfc_of_magnitude(x), x));
}

Value erfc(Value x) {
  if (x.dtype == float64) return call("erfc", {x});
  const Value tail = erfc_of_magnitude(x);
  return select(x < 0, 2 - tail, tail);
}

Value erfinv(Value x) {
  if (x.dtype == float64) return erfinv_of_double(x);
  // erfinv(x) / x is smooth in w and, toward the ends, in its root.
  const Value w = -log1p(-(x * x));
  const Value middle =
      polynomial(w - 2.5, {1.50140936, 0.246640286, -0.00417738678, -0.00125274187, 0.000218344442, -4.96335473e-06,
                           -3.46270557e-06, 4.66172172e-07, 2.32327101e-08, -8.79116604e-09});
  const Value ends =
      polynomial(sqrt(w) - 3, {2.8329768, 1.00167502, 0.00944549662, -0.00763820102, 0.00568503986, -0.00359301025,
                               0.00149041531, -6.51193375e-05, -0.000314001073, 0.000121328936});
  return x * select(w < 5, middle, ends);
}

Value hurwitz_sum(Value s, Value q) {
  // Below zero it is the sum over all the integers, less the part that lies further down.
  const Value is_negative = q < 0;
  const Value sign = select(floor(s * 0.5) * 2 == s, q.like(1), q.like(-1));
  const Value own = sum_of_powers(s, select(is_negative, 1 - q, q), q == q);
  const Value whole =
      sum_of_powers(s, q - floor(q), is_negative) + sign * sum_of_powers(s, -floor(-q) - q, is_negative);
  return select(is_negative, whole - sign * own, own);
}

Value polygamma(Value order, Value x) {
  constexpr int kLargestOrder = 170;  // Beyond it the factorial overflows.
  const Value s = order + 1;
  const Value is_even = floor(order * 0.5) * 2 == order;
  const Value parity = select(is_even, x.like(1), x.like(-1));
  const Value value = -parity * select(order > 1, call_where(order > 1, "tgamma", {s}), x.like(1)) * hurwitz_sum(s, x);
  const Value at_pole = select(is_even, x.like(NAN), x.like(HUGE_VAL));
  const Value is_defined = (order >= 0) & (order <= kLargestOrder) & (order == floor(order));
  return select(is_defined, select((x <= 0) & (x == floor(x)), at_pole, value), x.like(NAN));
}

}  // namespace ramie::detail::scalar
