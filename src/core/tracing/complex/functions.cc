#include <numbers>

#include "core/tracing/complex/parts.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

using Z = const Parts&;

Parts chosen(const Array& condition, Z a, Z b) { return {where(condition, a.re, b.re), where(condition, a.im, b.im)}; }
Parts times_i(Z z) { return {-z.im, z.re}; }
Parts over_i(Z z) { return {z.im, -z.re}; }
Array is_zero(Z z) { return (z.re == 0) & (z.im == 0); }
Array is_infinite(Z z) { return isinf(z.re) | isinf(z.im); }
Array larger_part(Z z) { return maximum(abs(z.re), abs(z.im)); }
Array comes_before(Z z, Z w) { return (z.re < w.re) | ((z.re == w.re) & (z.im < w.im)); }
/// Where a size is no longer safe to square, or to add to another.
double huge_for(Z z) { return std::sqrt(finfo(z.re.dtype()).max) / 4; }

/// Smith's method, by the ratio of the divisor's parts, so that no square is taken.
Parts quotient(Z z, Z w) {
  const Array is_flat = abs(w.re) >= abs(w.im);
  const auto [a, b] = chosen(is_flat, z, over_i(z));
  const auto [c, d] = chosen(is_flat, w, over_i(w));
  const Array half = where(maximum(larger_part(z), abs(c)) > huge_for(z), 0.5, ones_like(c));
  const Array ratio = where(isinf(c), 0, d / c);
  const Array scale = c * half + d * half * ratio;
  const Parts usual{(a * half + b * half * ratio) / scale, (b * half - a * half * ratio) / scale};
  return chosen(is_zero(w), {z.re / abs(w.re), z.im / abs(w.re)}, usual);
}

/// exp(x) times `factor`, which is finite also where only the product is.
Array times_exp(const Array& factor, const Array& x) {
  const Array is_large = x > 80;
  const Array root = exp(where(is_large, x / 2, x));
  return where(factor == 0, factor, factor * root * where(is_large, root, 1));
}

Parts exponential(Z z) {
  const Array angle = where(isfinite(z.im) | ~isinf(z.re), z.im, where(z.re < 0, 0, NAN));
  return {where((z.re == INFINITY) & isnan(angle), z.re, times_exp(cos(angle), z.re)), times_exp(sin(angle), z.re)};
}

Parts logarithm(Z z) {
  const Array high = larger_part(z), low = minimum(abs(z.re), abs(z.im));
  const Array is_near_one = (high > 0.7) & (high < 1.4);
  const Array ratio = where(high == 0, 0, low / high);
  const Array rest = log1p(where(is_near_one, (high - 1) * (high + 1) + square(low), square(ratio))) / 2;
  return {where(is_infinite(z), INFINITY, where(is_near_one, rest, log(high) + rest)), atan2(z.im, z.re)};
}

Parts log_of_one_plus(Z z) {
  const Parts usual = logarithm({z.re + 1, z.im});
  return {where(larger_part(z) < 0.5, log1p(z.re * (2 + z.re) + square(z.im)) / 2, usual.re), usual.im};
}

Parts root(Z z) {
  const Array size = larger_part(z);
  const Array scale = where(size > huge_for(z), 0.25, where(size < 1 / huge_for(z), 0x1p16, ones_like(size)));
  const Array x = z.re * square(scale);
  const Array larger = sqrt((abs(x) + hypot(x, z.im * square(scale))) / 2) / scale;
  const Array smaller = where(larger == 0, 0, abs(z.im) / (2 * larger));
  const Parts usual{where(z.re < 0, smaller, larger), copysign(where(z.re < 0, larger, smaller), z.im)};
  return chosen(isinf(z.im), {abs(z.im), z.im}, usual);
}

Parts power(Z z, Z w) {
  const Parts l = logarithm(z);
  const Array is_one = is_zero(w) | ((z.re == 1) & (z.im == 0));
  const Parts usual = exponential({w.re * l.re - w.im * l.im, w.re * l.im + w.im * l.re});
  return chosen(is_one | (is_zero(z) & (w.re > 0)), {astype(is_one, z.re.dtype()), zeros_like(z.re)}, usual);
}

/// sinh z or, if it is `even`, cosh z.
Parts hyperbolic(Z z, bool even) {
  const auto times = [&](const Array& factor, bool by_cosh) {
    const Array far = times_exp(factor * (by_cosh ? Array(0.5) : copysign(0.5, z.re)), abs(z.re));
    return where(
        abs(z.re) > 40, far,
        where(z.re == 0, by_cosh ? factor : z.re * copysign(1, factor), factor * (by_cosh ? cosh(z.re) : sinh(z.re))));
  };
  return {times(where(isinf(z.re) & ~isfinite(z.im), 1, cos(z.im)), even),
          where(z.im == 0, z.im * (even ? copysign(1, z.re) : 1), times(sin(z.im), !even))};
}

/// The sum in the divisor does not cancel, unlike cosh 2x + cos 2y.
Parts hyperbolic_tangent(Z z) {
  const Array s = sinh(z.re), c = cos(z.im);
  const Array divisor = square(s) + square(c), turn = sin(z.im) * c;
  const Parts far{copysign(1, z.re), where(isinf(z.re), copysign(0, z.im), 4 * turn * exp(-2 * abs(z.re)))};
  const Parts usual{where(z.re == 0, z.re, s * cosh(z.re) / divisor), where(z.im == 0, z.im, turn / divisor)};
  return chosen(isinf(z.re) | ((abs(z.re) > 22) & isfinite(z.im)), far, usual);
}

/// asin z, and acos z, by Kahan's formulas. Far out both are nearly i log 2z, and his products would overflow.
Parts inverse_sine(Z z, bool of_cosine) {
  const Parts u = root({1 - z.re, -z.im}), v = root({1 + z.re, z.im});
  const Array is_far = is_infinite(z) | (larger_part(z) > huge_for(z));
  const Array height =
      where(is_far, copysign(logarithm(z).re + std::numbers::ln2, z.im), asinh(u.re * v.im - u.im * v.re));
  const Array angle = of_cosine ? where(is_far, atan2(abs(z.im), z.re), 2 * atan2(u.re, v.re))
                                : atan2(z.re, where(is_far, abs(z.im), u.re * v.re - u.im * v.im));
  return {where(z.re == 0, of_cosine ? Array(std::numbers::pi / 2) : z.re, angle), of_cosine ? -height : height};
}

Parts inverse_hyperbolic_tangent(Z z) {
  const Array x = abs(z.re), y = z.im;
  const Array gap = hypot(1 - x, y);
  const Array re = where(gap < 0.25, log(hypot(1 + x, y) / gap) / 2, log1p(4 * x / gap / gap) / 4);
  const Parts usual{copysign(where(x == 0, 0, re), z.re), atan2(2 * y, (1 - x) * (1 + x) - square(y)) / 2};
  const Parts far{copysign(where(is_infinite(z), 0, x / gap / gap), z.re),
                  where(isnan(y), y, copysign(std::numbers::pi / 2, y))};
  return chosen(is_infinite(z) | (larger_part(z) > huge_for(z)), far, usual);
}

Parts direction(Z z) {
  const Array size = larger_part(z);
  const auto scaled = [&](const Array& x) { return where(isinf(x), sign(x), x / size); };
  const Array length = hypot(scaled(z.re), scaled(z.im));
  return chosen(is_zero(z), z, {scaled(z.re) / length, scaled(z.im) / length});
}

}  // namespace

Parts complex_function(Primitive primitive, const Parts& z, const Parts& w) {
  using P = Primitive;
  const auto reciprocal = [](Z x) { return quotient({ones_like(x.re), zeros_like(x.re)}, x); };
  const auto is_nan = [&] { return isnan(z.re) | isnan(z.im); };
  switch (primitive) {
    case P::equal: return {(z.re == w.re) & (z.im == w.im)};
    case P::not_equal: return {(z.re != w.re) | (z.im != w.im)};
    case P::less: return {comes_before(z, w)};
    case P::less_equal: return {comes_before(z, w) | ((z.re == w.re) & (z.im == w.im))};
    case P::maximum: return chosen(is_nan() | (comes_before(w, z) & ~isnan(w.im)), z, w);
    case P::minimum: return chosen(is_nan() | (comes_before(z, w) & ~isnan(w.im)), z, w);
    case P::abs: return {hypot(z.re, z.im)};
    case P::sign: return direction(z);
    case P::divide: return quotient(z, w);
    case P::pow: return power(z, w);
    case P::sqrt: return root(z);
    case P::rsqrt: return reciprocal(root(z));
    case P::exp: return exponential(z);
    case P::expm1: {
      const Parts e = exponential(z);
      return {where(abs(z.re) < 1, expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)), e.re - 1), e.im};
    }
    case P::log: return logarithm(z);
    case P::log1p: return log_of_one_plus(z);
    case P::logistic: {
      const Parts e = exponential(chosen(z.re < 0, z, {-z.re, -z.im}));
      return quotient({where(z.re < 0, e.re, 1), where(z.re < 0, e.im, 0)}, {1 + e.re, e.im});
    }
    case P::sinh: return hyperbolic(z, false);
    case P::cosh: return hyperbolic(z, true);
    case P::tanh: return hyperbolic_tangent(z);
    case P::sin: return over_i(hyperbolic(times_i(z), false));
    case P::cos: return hyperbolic(times_i(z), true);
    case P::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case P::asin: return inverse_sine(z, false);
    case P::acos: return inverse_sine(z, true);
    case P::atan: return over_i(inverse_hyperbolic_tangent(times_i(z)));
    case P::asinh: return over_i(inverse_sine(times_i(z), false));
    case P::acosh: {
      const Parts angle = inverse_sine(z, true);
      return {abs(angle.im), copysign(angle.re, z.im)};
    }
    case P::atanh: return inverse_hyperbolic_tangent(z);
    default: internal_error("a primitive has no formula for complex numbers");
  }
}

}  // namespace ramie::detail
