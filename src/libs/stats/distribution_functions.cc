#include <numbers>

#include "libs/stats/normal_mass.h"
#include "ramie/stats.h"

namespace ramie::stats {
namespace {

using namespace detail;
using Value = const Array&;

/// `f(y, parameters...)` in float64, for the standard distribution's y.
Array standardised(const char* name, const Operand& x, const LocScale& place, const auto& f,
                   const auto&... parameters) {
  const Scope scope(name, x.where);
  const auto all = as_floats(x, place.loc, place.scale, parameters...);
  const auto evaluate = [&](Value at, Value loc, Value scale, const auto&... rest) {
    return f((astype(at, float64) - loc) / scale, astype(rest, float64)...);
  };
  return convert(std::apply(evaluate, all), weak_dtype(all[0]));
}

/// From `side(upper)`, which gives either probability.
Array from_sides(Tail tail, const auto& side) {
  Array own = side(tail.upper);
  return tail.log ? where(own < 0.5, log(own), log1p(-where(own < 0.5, 0, side(!tail.upper)))) : own;
}

/// From the logarithm of one of them.
Array from_log(Tail tail, bool is_upper, Value logarithm) {
  if (tail.upper == is_upper) return tail.log ? logarithm : exp(logarithm);
  return tail.log ? special::log1mexp(-logarithm) : 0 - expm1(logarithm);
}

/// For an even density, from the logarithm of the mass beyond |y|.
Array from_outer_mass(Tail tail, Value y, Value logarithm) {
  return where((y < 0) ^ tail.upper, from_log({false, tail.log}, false, logarithm),
               from_log({true, tail.log}, false, logarithm));
}

/// The probabilities on the two sides of a quantile.
struct Sides {
  Array below, above;

  Array log_of(bool upper) const {
    return from_sides({upper, true}, [&](bool side) { return side ? above : below; });
  }
  /// For an even density, from the distance beyond which a mass lies.
  Array outward(const auto& distance) const {
    return where(below < above, -1, 1) * distance(where(below < above, below, above));
  }
};

Array quantile_of(const char* name, const Operand& p, const LocScale& place, Tail tail, const auto& f,
                  const auto&... parameters) {
  const Scope scope(name, p.where);
  const auto all = as_floats(p, place.loc, place.scale, parameters...);
  const Array given = astype(p, float64), own = tail.log ? exp(given) : given,
              other = tail.log ? -expm1(given) : 1 - given;
  const Array y = f(tail.upper ? Sides{other, own} : Sides{own, other}, astype(parameters, float64)...);
  return convert(where((own >= 0) & (other >= 0), place.loc + place.scale * y, NAN), weak_dtype(all[0]));
}

}  // namespace

Array normal_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("normal_cdf", x, place,
                      [&](Value y) { return (tail.log ? special::log_ndtr : special::ndtr)(tail.upper ? -y : y); });
}

Array uniform_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("uniform_cdf", x, place, [&](Value y) {
    return from_sides(tail, [&](bool upper) { return clip(upper ? 1 - y : y, 0, 1); });
  });
}

Array exponential_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("exponential_cdf", x, place, [&](Value y) { return from_log(tail, true, where(y < 0, 0, -y)); });
}

Array laplace_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("laplace_cdf", x, place,
                      [&](Value y) { return from_outer_mass(tail, y, -abs(y) - std::numbers::ln2); });
}

Array cauchy_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("cauchy_cdf", x, place, [&](Value y) {
    return from_sides(tail, [&](bool upper) { return atan2(1, upper ? y : -y) / std::numbers::pi; });
  });
}

Array logistic_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("logistic_cdf", x, place,
                      [&](Value y) { return (tail.log ? nn::log_sigmoid : logistic)(tail.upper ? -y : y); });
}

Array gumbel_cdf(const Operand& x, const LocScale& place, Tail tail) {
  return standardised("gumbel_cdf", x, place, [&](Value y) { return from_log(tail, false, -exp(-y)); });
}

Array t_cdf(const Operand& x, const Operand& degrees, const LocScale& place, Tail tail) {
  const auto f = [&](Value y, Value n) {
    const Array is_near = abs(y) < 1, is_tiny = abs(y) < 1e-9;
    const Array squared = square(where(is_tiny, 1, y));
    const Array part = special::betainc(where(is_near, 0.5, n / 2), where(is_near, n / 2, 0.5),
                                        where(is_near, squared, n) / (n + squared));
    const Array inner = where(is_tiny, 2 * abs(y) * exp(t_logpdf(0, n)), part);
    return from_outer_mass(tail, y, log(where(is_near, 1 - inner, part) / 2));
  };
  return standardised("t_cdf", x, place, f, degrees);
}

Array gamma_cdf(const Operand& x, const Operand& a, const LocScale& place, Tail tail) {
  const auto f = [&](Value y, Value shape) {
    return from_sides(
        tail, [&](bool upper) { return (upper ? special::gammaincc : special::gammainc)(shape, maximum(y, 0)); });
  };
  return standardised("gamma_cdf", x, place, f, a);
}

Array pareto_cdf(const Operand& x, const Operand& b, const LocScale& place, Tail tail) {
  return standardised(
      "pareto_cdf", x, place,
      [&](Value y, Value power) { return from_log(tail, true, -power * log(where(y < 1, 1, y))); }, b);
}

Array gennorm_cdf(const Operand& x, const Operand& power, const LocScale& place, Tail tail) {
  const auto f = [&](Value y, Value own) {
    return from_outer_mass(tail, y, log(special::gammaincc(1 / own, pow(abs(y), own)) / 2));
  };
  return standardised("gennorm_cdf", x, place, f, power);
}

Array beta_cdf(const Operand& x, const Operand& a, const Operand& b, const LocScale& place, Tail tail) {
  const auto f = [&](Value y, Value p, Value q) {
    return from_sides(tail, [&](bool upper) {
      return upper ? special::betainc(q, p, clip(1 - y, 0, 1)) : special::betainc(p, q, clip(y, 0, 1));
    });
  };
  return standardised("beta_cdf", x, place, f, a, b);
}

Array truncnorm_cdf(const Operand& x, const Operand& low, const Operand& high, const LocScale& place, Tail tail) {
  const auto f = [&](Value y, Value a, Value b) {
    const Array at = clip(y, a, b);
    const auto log_side = [&](bool upper) {
      return (upper ? log_normal_mass(at, b) : log_normal_mass(a, at)) - log_normal_mass(a, b);
    };
    const Array own = log_side(tail.upper);
    return where(a < b, tail.log ? where(own < -0.5, own, log1p(-exp(log_side(!tail.upper)))) : exp(own), NAN);
  };
  return standardised("truncnorm_cdf", x, place, f, low, high);
}

Array poisson_cdf(const Operand& k, const Operand& mean, Tail tail) {
  const auto f = [&](Value n, Value rate) {
    return from_sides(tail, [&](bool upper) {
      return where(n < 0, upper, (upper ? special::gammainc : special::gammaincc)(maximum(floor(n), 0) + 1, rate));
    });
  };
  return standardised("poisson_cdf", k, {}, f, mean);
}

Array normal_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("normal_quantile", p, place, tail, [](const Sides& at) { return 0 - at.outward(special::ndtri); });
}

Array uniform_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("uniform_quantile", p, place, tail, [](const Sides& at) { return at.below; });
}

Array exponential_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("exponential_quantile", p, place, tail, [](const Sides& at) { return -at.log_of(true); });
}

Array laplace_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("laplace_quantile", p, place, tail,
                     [](const Sides& at) { return at.outward([](Value q) { return -log(2 * q); }); });
}

Array cauchy_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("cauchy_quantile", p, place, tail,
                     [](const Sides& at) { return at.outward([](Value q) { return cospi(q) / sinpi(q); }); });
}

Array logistic_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("logistic_quantile", p, place, tail, [](const Sides& at) { return log(at.below / at.above); });
}

Array gumbel_quantile(const Operand& p, const LocScale& place, Tail tail) {
  return quantile_of("gumbel_quantile", p, place, tail, [](const Sides& at) { return -log(0 - at.log_of(false)); });
}

Array gamma_quantile(const Operand& p, const Operand& a, const LocScale& place, Tail tail) {
  const auto f = [&](const Sides& at, Value shape) {
    return tail.upper ? special::gammainccinv(shape, at.above) : special::gammaincinv(shape, at.below);
  };
  return quantile_of("gamma_quantile", p, place, tail, f, a);
}

Array pareto_quantile(const Operand& p, const Operand& b, const LocScale& place, Tail tail) {
  return quantile_of(
      "pareto_quantile", p, place, tail, [](const Sides& at, Value power) { return exp(-at.log_of(true) / power); }, b);
}

Array beta_quantile(const Operand& p, const Operand& a, const Operand& b, const LocScale& place, Tail tail) {
  const auto f = [&](const Sides& at, Value first, Value second) {
    return tail.upper ? 1 - special::betaincinv(second, first, at.above) : special::betaincinv(first, second, at.below);
  };
  return quantile_of("beta_quantile", p, place, tail, f, a, b);
}

}  // namespace ramie::stats
