#include "core/ops/special/evaluation.h"

namespace ramie::special {
namespace {

constexpr double kStirlingFrom = 10;

/// What Stirling's formula lacks of log gamma.
Array stirling_rest(const Array& z) {
  Array series = 0;
  for (const double term :
       {-3617. / 122400, 1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12})
    series = series / square(z) + term;
  return series / z;
}

/// log |gamma(z + m) / gamma(z)|, whose two terms cancel if z is large.
Array log_rising(const Array& z, const Array& m) {
  const Array is_large = (z >= kStirlingFrom) & (z + m >= kStirlingFrom) & isfinite(z + m);
  const Array x = where(is_large, z, kStirlingFrom), d = where(is_large, m, 0);
  const Array far = (x - 0.5) * log1p(d / x) + d * (log(x + d) - 1) + (stirling_rest(x + d) - stirling_rest(x));
  return where(is_large, far, lgamma(z + m) - lgamma(z));
}

Array is_pole(const Array& x) { return (x <= 0) & (x == floor(x)); }

Array complex_loggamma(const Array& z) {
  const Array is_left = real(z) < 0.5;
  const Array right = where(is_left, 1 - z, z);
  const Array far = right + kStirlingFrom;
  Array value = (far - 0.5) * log(far) - far + std::log(2 * pi) / 2 + stirling_rest(far);
  for (int k = 0; k < kStirlingFrom; ++k) value -= log(right + k);
  // By reflection, with the logarithm of sin(pi z) taken factor by factor in the upper half plane.
  const Array is_below = signbit(imag(z));
  const Array upper = where(is_left, where(is_below, conj(z), z), 0.25);
  const Array i_pi = make_complex(0, astype(pi, float64));
  const Array log_sine =
      log(-expm1(2 * i_pi * (upper - stop_gradient(round(real(upper)))))) - i_pi * (upper - 0.5) - std::numbers::ln2;
  const Array reflected = std::log(pi) - where(is_below, conj(log_sine), log_sine) - value;
  return where((imag(z) == 0) & is_pole(real(z)), make_complex(NAN, NAN), where(is_left, reflected, value));
}

}  // namespace

Array gammasgn(const Operand& x) {
  const auto f = [](const Array& y) {
    return where(isnan(y) | ((y < 0) & is_pole(y)), NAN,
                 where(signbit(y) & ((y == 0) | (floor(y) % 2 == 1)), -1, ones_like(y)));
  };
  return of_reals("special::gammasgn", f, x);
}

Array gamma(const Operand& x) {
  const auto f = [](const Array& z) {
    return is_complex(z.dtype()) ? exp(complex_loggamma(z)) : gammasgn(z) * exp(lgamma(z));
  };
  return in_double("special::gamma", f, x);
}

Array loggamma(const Operand& x) {
  const auto f = [](const Array& z) {
    return is_complex(z.dtype()) ? complex_loggamma(z) : where(z < 0, NAN, lgamma(z));
  };
  return in_double("special::loggamma", f, x);
}

Array betaln(const Operand& a, const Operand& b) {
  const auto f = [](const Array& p, const Array& q) {
    const Array less = where(p < q, p, q);
    return lgamma(less) - log_rising(where(p < q, q, p), less);
  };
  return of_reals("special::betaln", f, a, b);
}

Array beta(const Operand& a, const Operand& b) {
  const auto f = [](const Array& p, const Array& q) {
    // Where a pole above meets one below, beta(p, q) is (-1)^q beta(1 - p - q, q).
    const Array low = minimum(p, q), high = maximum(p, q);
    const Array cancels = is_pole(low) & (high > 0) & is_pole(p + q);
    const Array x = where(cancels, 1 - p - q, p), y = where(cancels, high, q);
    const Array direction =
        where(cancels, 1 - 2 * (high % 2), gammasgn(x) * gammasgn(y) * where(is_pole(x + y), 1, gammasgn(x + y)));
    return where(is_pole(x) | is_pole(y), INFINITY, direction * exp(betaln(x, y)));
  };
  return of_reals("special::beta", f, a, b);
}

Array poch(const Operand& z, const Operand& m) {
  const auto f = [](const Array& x, const Array& d) {
    const Array cancels = is_pole(x) & is_pole(x + d);
    const Array start = where(cancels, 1 - x - d, x);
    const Array direction = where(cancels, 1 - 2 * (d % 2), gammasgn(start) * gammasgn(start + d));
    return where(is_pole(start), 0, where(is_pole(start + d), INFINITY, direction * exp(log_rising(start, d))));
  };
  return of_reals("special::poch", f, z, m);
}

Array comb(const Operand& n, const Operand& k) {
  const auto f = [](const Array& all, const Array& some) {
    const Array is_outside = (some < 0) | (some > all);
    return where(is_outside, 0,
                 exp(-betaln(where(is_outside, 1, all - some + 1), where(is_outside, 1, some + 1))) / (all + 1));
  };
  return of_reals("special::comb", f, n, k);
}

Array multigammaln(const Operand& a, int64_t dimensions) {
  const auto f = [&](const Array& x) {
    return sum(lgamma(expand_dims(x, -1) - arange(dimensions, float64) / 2), {-1}) +
           static_cast<double>(dimensions * (dimensions - 1)) * std::log(pi) / 4;
  };
  return of_reals("special::multigammaln", f, a);
}

}  // namespace ramie::special
