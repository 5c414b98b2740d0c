#include <cmath>
#include <numbers>

#include "core/ops/matrices.h"
#include "ramie/stats.h"

namespace ramie::stats {
namespace {

using namespace detail;
using std::numbers::pi;

/// `standard(y, parameters...)` is the density with no shift or scale.
Array placed(const char* name, const Operand& x, const LocScale& place, const auto& standard,
             const auto&... parameters) {
  const Scope scope(name, x.where);
  const auto density = [&](const Array& at, const Array& loc, const Array& scale, const auto&... rest) {
    return standard((at - loc) / scale, rest...) - log(scale);
  };
  return std::apply(density, as_floats(x, place.loc, place.scale, parameters...));
}

/// `f` in float64, for a density whose large terms cancel.
auto in_float64(const auto& f) {
  return [f](const Array& first, const auto&... rest) {
    return convert(f(astype(first, float64), astype(rest, float64)...), weak_dtype(first));
  };
}

/// log(1 + y^2), where the square may overflow.
Array log1p_square(const Array& y) {
  const Array is_large = abs(y) > 1;
  const Array large = where(is_large, abs(y), 1);
  return 2 * log(large) + log1p(square(where(is_large, 1 / large, y)));
}

/// `f(y)` is given a harmless y outside the support, so that no NaN comes into a gradient.
Array unless_outside(const Array& is_outside, const Array& y, const auto& f) {
  return where(is_outside, -INFINITY, f(where(is_outside, 0.5, y)));
}

Array xlog1py(const Array& x, const Array& y) { return x * log1p(where((x == 0) & (y == -1), 0, y)); }

}  // namespace

Array normal_logpdf(const Operand& x, const LocScale& place) {
  return placed("normal_logpdf", x, place, [](const Array& y) { return (square(y) + std::log(2 * pi)) / -2; });
}

Array uniform_logpdf(const Operand& x, const LocScale& place) {
  return placed("uniform_logpdf", x, place,
                [](const Array& y) { return where((y < 0) | (y > 1), -INFINITY, zeros_like(y)); });
}

Array exponential_logpdf(const Operand& x, const LocScale& place) {
  return placed("exponential_logpdf", x, place, [](const Array& y) { return where(y < 0, -INFINITY, -y); });
}

Array laplace_logpdf(const Operand& x, const LocScale& place) {
  return placed("laplace_logpdf", x, place, [](const Array& y) { return -abs(y) - std::numbers::ln2; });
}

Array cauchy_logpdf(const Operand& x, const LocScale& place) {
  return placed("cauchy_logpdf", x, place, [](const Array& y) { return -log1p_square(y) - std::log(pi); });
}

Array t_logpdf(const Operand& x, const Operand& degrees, const LocScale& place) {
  const auto standard = [](const Array& y, const Array& n) {
    return lgamma((n + 1) / 2) - lgamma(n / 2) - log(n * pi) / 2 - (n + 1) / 2 * log1p_square(y / sqrt(n));
  };
  return placed("t_logpdf", x, place, in_float64(standard), degrees);
}

Array gamma_logpdf(const Operand& x, const Operand& a, const LocScale& place) {
  const auto standard = [](const Array& at, const Array& shape) {
    return unless_outside(at < 0, at, [&](const Array& y) { return xlogy(shape - 1, y) - y - lgamma(shape); });
  };
  return placed("gamma_logpdf", x, place, in_float64(standard), a);
}

Array beta_logpdf(const Operand& x, const Operand& a, const Operand& b, const LocScale& place) {
  const auto standard = [](const Array& at, const Array& p, const Array& q) {
    const Array within = unless_outside((at < 0) | (at > 1), at, [&](const Array& y) {
      return xlogy(p - 1, y) + xlog1py(q - 1, -y) + lgamma(p + q) - lgamma(p) - lgamma(q);
    });
    return where((p <= 0) | (q <= 0), NAN, within);
  };
  return placed("beta_logpdf", x, place, in_float64(standard), a, b);
}

Array multivariate_normal_logpdf(const Operand& x, const Operand& mean, const Operand& covariance) {
  const Scope scope("multivariate_normal_logpdf", x.where);
  const auto [at, center, spread] = as_floats(x, mean, covariance);
  const Array factor = linalg::cholesky(spread);
  const Array away = at - center;
  if (away.ndim() == 0 || away.shape(-1) != factor.shape(-1))
    fail("the covariance {} does not suit {} less the mean {}", type_name(covariance), type_name(x), type_name(mean));
  const Array y = linalg::solve_triangular(factor, as_column(away), linalg::Triangle::lower);
  return sum(normal_logpdf(squeeze(y, -1)), {-1}) - sum(log(diagonal_of(factor)), {-1});
}

Array bernoulli_logpmf(const Operand& k, const Operand& p) {
  const Scope scope("bernoulli_logpmf", k.where);
  const auto both = as_floats(k, p);
  return unless_outside((both[0] < 0) | (both[0] > 1), both[0],
                        [&](const Array& n) { return xlogy(n, both[1]) + xlog1py(1 - n, -both[1]); });
}

Array poisson_logpmf(const Operand& k, const Operand& mean) {
  const Scope scope("poisson_logpmf", k.where);
  const auto exact = [](const Array& count, const Array& rate) {
    return unless_outside((count < 0) | (floor(count) < count), count,
                          [&](const Array& n) { return xlogy(n, rate) - lgamma(n + 1) - rate; });
  };
  // A count past 2^24 would be rounded on its way through float32.
  const WeakDType dtype = floating(promote(weak_dtype(k), weak_dtype(mean)));
  return convert(exact(astype(k, float64), astype(mean, float64)), dtype);
}

}  // namespace ramie::stats
