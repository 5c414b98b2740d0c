#include <complex>

#include "core/ops/special/evaluation.h"

namespace ramie::special {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

/// The x that has exp(y) below it, for y < -2, by Newton's method.
Array lower_tail_point(const Array& y) {
  const Array own = where(isinf(y), -3, y);
  Array x = -sqrt2 * sqrt(-own - (log(-own) + std::log(4 * pi)) / 2 + 0.5 / -own);
  for (int step = 0; step < 5; ++step) {
    const Array ratio = erfcx(-x / sqrt2);
    x -= ((log(ratio / 2) - own) - square(x / sqrt2)) * ratio / (sqrt2 * inv_sqrtpi);
  }
  return where(isinf(y), y, x);
}

/// From 2 p - 1, and the logarithm of the lesser of p and 1 - p, each of which is only right where it is used.
Array normal_point(const Array& centred, const auto& log_tail) {
  const Array is_far = abs(centred) > 0.75;
  const Array x =
      where(is_far, -sign(centred) * lower_tail_point(log_tail(is_far)), sqrt2 * erfinv(where(is_far, 0, centred)));
  return where(abs(centred) <= 1, x, NAN);
}

/// Weideman's rational approximation (1994), in the upper half plane.
Array faddeeva_above(const Array& z) {
  constexpr int kTerms = 40;
  const double length = std::sqrt(kTerms / sqrt2);
  const Array iz = make_complex(-imag(z), real(z));
  const Array ratio = (length + iz) / (length - iz);
  Array series = 0;
  for (int n = kTerms; n > 0; --n) {
    double coefficient = 0;
    for (int k = 1 - 2 * kTerms; k < 2 * kTerms; ++k) {
      const double angle = pi * k / (2 * kTerms), t = length * std::tan(angle / 2);
      coefficient += std::exp(-t * t) * (length * length + t * t) * std::cos(n * angle) / (4 * kTerms);
    }
    series = series * ratio + coefficient;
  }
  return where(isinf(z), 0, (2 * series / (length - iz) + inv_sqrtpi) / (length - iz));
}

/// The nodes in [0, 1] and the weights of Gauss and Legendre's rule.
std::pair<Array, Array> gauss_legendre(int count) {
  std::vector<double> nodes, weights;
  for (int i = 0; i < count; ++i) {
    double x = std::cos(pi * (i + 0.75) / (count + 0.5)), slope = 0;
    for (int step = 0; step < 6; ++step) {
      double p = x, before = 1;
      for (int k = 2; k <= count; ++k) before = std::exchange(p, ((2 * k - 1) * x * p - (k - 1) * before) / k);
      slope = count * (x * p - before) / (x * x - 1);
      x -= p / slope;
    }
    nodes.push_back((1 + x) / 2);
    weights.push_back(1 / ((1 - x * x) * slope * slope));
  }
  return {array(nodes), array(weights)};
}

}  // namespace

Array ndtr(const Operand& x) {
  const Scope scope("special::ndtr", x.where);
  return fused({x}, [&] { return 0.5 * erfc(as_floating(x) * (-1 / sqrt2)); });
}

Array erfcx(const Operand& x) {
  const auto f = [](const Array& y) {
    const Array is_far = y > 10;
    const Array near = where(is_far, 0, y), far = where(is_far, y, 10);
    Array series = 1;
    for (int k = 27; k > 0; k -= 2) series = 1 - k / 2.0 * series / far / far;
    return where(is_far, series / far * inv_sqrtpi, exp(square(near)) * erfc(near));
  };
  return of_reals("special::erfcx", f, x);
}

Array log_ndtr(const Operand& x) {
  const auto f = [](const Array& y) {
    const Array left = where(y < 0, y, 0) / -sqrt2;
    return where(y < 0, log(erfcx(left) / 2) - square(left), log1p(-ndtr(where(y < 0, 0, -y))));
  };
  return of_reals("special::log_ndtr", f, x);
}

Array ndtri(const Operand& p) {
  const auto f = [](const Array& y) {
    return normal_point(2 * y - 1, [&](const Array& is_far) { return log(where(is_far, minimum(y, 1 - y), 0.1)); });
  };
  return of_reals("special::ndtri", f, p);
}

Array ndtri_exp(const Operand& log_p) {
  const auto f = [](const Array& y) {
    return normal_point(expm1(y + std::numbers::ln2), [&](const Array& is_far) {
      return where(is_far & (y < -1), y, log(where(is_far & (y >= -1), -expm1(y), 0.1)));
    });
  };
  return of_reals("special::ndtri_exp", f, log_p);
}

Array erfcinv(const Operand& y) {
  return of_reals("special::erfcinv", [](const Array& own) { return 0 - ndtri(own / 2) / sqrt2; }, y);
}

Array wofz(const Operand& z) {
  const auto f = [](const Array& given) {
    const Array own = astype(given, complex128), is_below = imag(own) < 0;
    const Array w = faddeeva_above(where(is_below, -own, own));
    return where(is_below, 2 * exp(-square(where(is_below, own, 0))) - w, w);
  };
  return in_double("special::wofz", f, z);
}

Array dawsn(const Operand& x) {
  const auto f = [](const Array& y) {
    const Array is_near = abs(y) < 0.5, near = where(is_near, y, 0);
    Array series = 1;
    for (int k = 25; k > 1; k -= 2) series = 1 - 2.0 / k * square(near) * series;
    return where(is_near, near * series, imag(wofz(y)) / (2 * inv_sqrtpi));
  };
  return of_reals("special::dawsn", f, x);
}

std::pair<Array, Array> fresnel(const Operand& x) {
  const auto c_plus_i_s = [](const Array& y) {
    const Array is_near = abs(y) < 1, near = where(is_near, y, 0), far = where(isinf(y), 1, abs(y));
    const Array phase = make_complex(0, pi / 2 * square(near));
    Array series = 0;
    for (int k = 24; k >= 0; --k) series = series * phase / (k + 1) + 1.0 / (2 * k + 1);
    const Array diagonal = std::complex(0.5, 0.5), turns = square(far) / 2;
    const Array rest = make_complex(cospi(turns), sinpi(turns)) * wofz(diagonal * far / inv_sqrtpi);
    return where(is_near, near * series, sign(y) * diagonal * (1 - where(isinf(y), 0, rest)));
  };
  const Array both = of_reals("special::fresnel", c_plus_i_s, x);
  return {astype(imag(both), floating(weak_dtype(x)).dtype), astype(both, floating(weak_dtype(x)).dtype)};
}

Array owens_t(const Operand& h, const Operand& a) {
  const auto f = [](const Array& given, const Array& slope) {
    // A slope past 1 is its reciprocal, seen from the other axis.
    const Array is_steep = abs(slope) > 1, low = minimum(abs(given), 40);
    const Array high = where(is_steep & (low > 0), minimum(low * where(isinf(slope), 1e300, abs(slope)), 40), low);
    const Array reach = minimum(where(is_steep, 1 / where(is_steep, abs(slope), 1), abs(slope)), 9 / maximum(high, 1));
    const auto [nodes, weights] = gauss_legendre(40);
    const Array spread = 1 + square(expand_dims(reach, -1) * nodes);
    const Array t = reach / (2 * pi) * sum(weights * exp(square(expand_dims(high, -1)) * spread / -2) / spread, {-1});
    const Array p = ndtr(-low), q = ndtr(-high);
    return where(slope < 0, -1, 1) * where(is_steep, (p + q) / 2 - p * q - t, t);
  };
  return of_reals("special::owens_t", f, h, a);
}

}  // namespace ramie::special
