#include <cmath>
#include <numbers>

#include "core/ops/matrices.h"
#include "libs/stats/normal_mass.h"
#include "ramie/stats.h"

namespace ramie::stats {
namespace {

using namespace detail;
using special::xlog1py;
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

/// `f(k, parameters...)` for whole numbers up to `most`. A count past 2^24 would be rounded on its way through float32.
Array mass(const char* name, const Operand& k, const Array& most, const auto& f, const auto&... parameters) {
  const Scope scope(name, k.where);
  const Array count = astype(k, float64);
  const Array is_outside = (count < 0) | (count > most) | (floor(count) < count);
  const Array y = where(is_outside, -INFINITY, f(where(is_outside, 0, count), astype(parameters, float64)...));
  return convert(y, floating(common_dtype(std::array<Array, sizeof...(parameters) + 1>{k, parameters...})));
}

Array log_choices(const Array& n, const Array& k) { return -log1p(n) - special::betaln(n - k + 1, k + 1); }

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
  return mass(
      "poisson_logpmf", k, INFINITY,
      [](const Array& n, const Array& rate) { return xlogy(n, rate) - lgamma(n + 1) - rate; }, mean);
}

Array binomial_logpmf(const Operand& k, const Operand& n, const Operand& p) {
  const auto f = [](const Array& hits, const Array& all, const Array& chance) {
    return log_choices(all, hits) + xlogy(hits, chance) + xlog1py(all - hits, -chance);
  };
  return mass("binomial_logpmf", k, n, f, n, p);
}

Array betabinomial_logpmf(const Operand& k, const Operand& n, const Operand& a, const Operand& b) {
  const auto f = [](const Array& hits, const Array& all, const Array& p, const Array& q) {
    return log_choices(all, hits) + special::betaln(hits + p, all - hits + q) - special::betaln(p, q);
  };
  return where((n < 0) | (a <= 0) | (b <= 0), NAN, mass("betabinomial_logpmf", k, n, f, n, a, b));
}

Array negative_binomial_logpmf(const Operand& k, const Operand& n, const Operand& p) {
  const auto f = [](const Array& misses, const Array& hits, const Array& chance) {
    return log_choices(misses + hits - 1, misses) + xlogy(hits, chance) + xlog1py(misses, -chance);
  };
  return mass("negative_binomial_logpmf", k, INFINITY, f, n, p);
}

Array geometric_logpmf(const Operand& k, const Operand& p) {
  const auto f = [](const Array& n, const Array& chance) {
    return where(n == 0, -INFINITY, xlog1py(n - 1, -chance) + log(chance));
  };
  return mass("geometric_logpmf", k, INFINITY, f, p);
}

Array multinomial_logpmf(const Operand& counts, const Operand& n, const Operand& p) {
  const Scope scope("multinomial_logpmf", counts.where);
  const Array k = astype(counts, float64);
  const Array y = lgamma(astype(n, float64) + 1) + sum(xlogy(k, p) - lgamma(k + 1), {-1});
  return convert(where(sum(counts, {-1}) == n, y, -INFINITY), floating(weak_dtype(p)));
}

Array dirichlet_logpdf(const Operand& x, const Operand& alpha) {
  const Scope scope("dirichlet_logpdf", x.where);
  const auto standard = [](const Array& y, const Array& a) {
    const Array is_inside = all(y > 0, {-1}) & (abs(sum(y, {-1}) - 1) < 1e-6);
    return where(is_inside, sum(xlogy(a - 1, where(y > 0, y, 1)) - lgamma(a), {-1}) + lgamma(sum(a, {-1})), -INFINITY);
  };
  return std::apply(in_float64(standard), as_floats(x, alpha));
}

Array logistic_logpdf(const Operand& x, const LocScale& place) {
  return placed("logistic_logpdf", x, place, [](const Array& y) { return -2 * logaddexp(y / 2, y / -2); });
}

Array gumbel_logpdf(const Operand& x, const LocScale& place) {
  return placed("gumbel_logpdf", x, place, [](const Array& y) { return where(y == -INFINITY, y, -y - exp(-y)); });
}

Array pareto_logpdf(const Operand& x, const Operand& b, const LocScale& place) {
  const auto standard = [](const Array& at, const Array& power) {
    return unless_outside(at < 1, at, [&](const Array& y) { return log(power) - (power + 1) * log(y); });
  };
  return placed("pareto_logpdf", x, place, standard, b);
}

Array gennorm_logpdf(const Operand& x, const Operand& power, const LocScale& place) {
  const auto standard = [](const Array& y, const Array& own) {
    return log(own / 2) - lgamma(1 / own) - pow(abs(y), own);
  };
  return placed("gennorm_logpdf", x, place, standard, power);
}

Array truncnorm_logpdf(const Operand& x, const Operand& low, const Operand& high, const LocScale& place) {
  const auto standard = [](const Array& y, const Array& a, const Array& b) {
    return where(a < b, where((y < a) | (y > b), -INFINITY, normal_logpdf(y) - log_normal_mass(a, b)), NAN);
  };
  return placed("truncnorm_logpdf", x, place, in_float64(standard), low, high);
}

Array vonmises_logpdf(const Operand& x, const Operand& kappa) {
  const auto standard = [](const Array& y, const Array& own) {
    return where(own < 0, NAN, own * special::cosm1(y) - log(2 * pi * special::i0e(own)));
  };
  return placed("vonmises_logpdf", x, {}, standard, kappa);
}

Array wrapcauchy_logpdf(const Operand& x, const Operand& c) {
  const auto standard = [](const Array& y, const Array& own) {
    const Array density = (1 - own) * (1 + own) / (2 * pi * (square(1 - own) - 2 * own * special::cosm1(y)));
    return where((own > 0) & (own < 1), where((y < 0) | (y > 2 * pi), -INFINITY, log(density)), NAN);
  };
  return placed("wrapcauchy_logpdf", x, {}, standard, c);
}

Array kernel_density_logpdf(const Operand& x, const Operand& centres, const Operand& weights,
                            const Operand& covariance) {
  const Scope scope("kernel_density_logpdf", x.where);
  return logsumexp(multivariate_normal_logpdf(as_row(x), centres, covariance) + log(weights), {-1});
}

}  // namespace ramie::stats
