#include "core/ops/special/evaluation.h"

namespace ramie::special {
namespace {

using std::numbers::egamma;

/// E_n(z) for |z| of 1 or more, or 2 or more on the imaginary axis.
Array by_continued_fraction(const Array& n, const Array& z) {
  constexpr int kTerms = 120;
  return exp(-z) / from_the_end(kTerms, z + n + 2 * kTerms, [&](const Array& k, const Array& later) {
           return z + n + 2 * (k - 1) - k * (n + k - 1) / later;
         });
}

/// The sum of z^k / (k k!) from k = 1.
Array entire_part(const Array& z, int terms) {
  return from_the_end(terms, zeros_like(z),
                      [&](const Array& k, const Array& later) { return z / k * (1 / k + later); });
}

/// Li2(1 - exp(-u)), for |u| up to log 2, in Bernoulli numbers.
Array dilogarithm_near_zero(const Array& u) {
  Array series = 0;
  int k = 17;
  for (const double bernoulli : {-3617. / 510, 7. / 6, -691. / 2730, 5. / 66, -1. / 30, 1. / 42, -1. / 30, 1. / 6})
    series = (series + bernoulli / std::tgamma(std::exchange(k, k - 2) + 1)) * square(u);
  return u * (1 - u / 4 + series);
}

}  // namespace

Array expn(const Operand& n, const Operand& x) {
  const auto f = [](const Array& given, const Array& y) {
    const Array order = floor(given), is_far = (y >= 1) | (order > 30);
    const Array near = where(is_far | (y <= 0), 0.5, y);
    // The term whose divisor would vanish has a logarithm instead.
    const auto term = [&](const Array& k) {
      return where(k == order - 1, digamma(k + 1) - log(near), -1 / where(k == order - 1, 1, k - order + 1));
    };
    const Array series = from_the_end(32, zeros_like(near + order), [&](const Array& k, const Array& later) {
      return term(k - 1) - near / k * later;
    });
    const Array far = by_continued_fraction(order, where(is_far & isfinite(y), y, 1));
    const Array inside = where(isinf(y), 0, where(is_far, far, where(order == 0, exp(-near) / near, series)));
    return where((order >= 0) & (y >= 0), where(y == 0, 1 / maximum(order - 1, 0), inside), NAN);
  };
  return of_reals("special::expn", f, n, x);
}

Array exp1(const Operand& x) {
  const Scope scope("special::exp1", x.where);
  return expn(1, as_floating(x));
}

Array expi(const Operand& x) {
  const auto f = [](const Array& y) {
    const Array is_far = y > 45;
    const Array near = where(is_far | (y < 0), 1, y), far = where(is_far, minimum(y, 1000), 45);
    const Array asymptote =
        from_the_end(40, ones_like(y), [&](const Array& k, const Array& later) { return 1 + k / far * later; });
    const Array positive =
        where(is_far, exp(far / 2) / far * asymptote * exp(far / 2), egamma + log(near) + entire_part(near, 130));
    return where(y < 0, -exp1(where(y < 0, -y, 1)), positive);
  };
  return of_reals("special::expi", f, x);
}

std::pair<Array, Array> sici(const Operand& x) {
  const auto ci_plus_i_si = [](const Array& y) {
    const Array is_far = abs(y) > 3;
    const Array series = entire_part(make_complex(0, where(is_far, 1, y)), 30);
    const Array e = by_continued_fraction(1, make_complex(0, where(is_far & isfinite(y), abs(y), 3))) * isfinite(y);
    const Array si = where(is_far, sign(y) * (pi / 2 + imag(e)), imag(series));
    const Array ci = where(is_far, -real(e), egamma + log(where(is_far | (y == 0), 1, abs(y))) + real(series));
    return make_complex(where(y == 0, -INFINITY, where(y == -INFINITY, NAN, ci)), si);
  };
  const Array both = of_reals("special::sici", ci_plus_i_si, x);
  return {astype(imag(both), floating(weak_dtype(x)).dtype), astype(both, floating(weak_dtype(x)).dtype)};
}

Array spence(const Operand& x) {
  const auto f = [](const Array& y) {
    // Inversion and then reflection bring the argument near 1.
    const Array is_large = y > 2, small = where(is_large, 1 / where(is_large, y, 1), y), is_reflected = small < 0.5;
    const Array low = where(is_reflected, small, 0.25);
    const Array own = dilogarithm_near_zero(where(is_reflected, -log1p(-low), -log(where(is_reflected, 1, small))));
    const Array of_small = where(is_reflected, pi * pi / 6 - xlogy(log1p(-low), low) - own, own);
    return where(y < 0, NAN, where(is_large, -of_small - square(log(where(is_large, y, 1))) / 2, of_small));
  };
  return of_reals("special::spence", f, x);
}

}  // namespace ramie::special
