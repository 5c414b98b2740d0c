#include <cmath>

#include "core/ops/matrices.h"
#include "core/ops/random_arguments.h"
#include "core/tracing/nans.h"
#include "ramie/control_flow.h"
#include "ramie/random.h"
#include "ramie/vmap.h"

namespace ramie::random {
namespace {

using namespace detail;
using Pair = std::pair<Array, Array>;

/// Marsaglia and Tsang's method, for a >= 1: d (1 + x / √(9d))³ with a normal x, accepted with the right probability.
Array draw_one(const Array& key, const Array& a) {
  const Array d = a - 1.0 / 3;
  const Array c = (1.0 / 3) / sqrt(d);
  const auto propose = [&](const Pair& before) {
    const auto [next, own] = split<2>(before.first);
    return Pair{next, normal(own, {}, a.dtype())};
  };
  const auto is_outside = [&](const Pair& now) { return 1 + now.second * c <= 0; };
  using State = std::array<Array, 3>;  // The key, the cube, and whether it was rejected.
  const auto attempt = [&](const State& before) {
    const auto [next, for_x, for_u] = split<3>(before[0]);
    const Array x = while_loop(is_outside, propose, propose({for_x, a})).second;
    const Array v = pow(1 + x * c, 3);
    const Array u = uniform(for_u, {}, {.dtype = a.dtype()});
    return State{next, v, (u >= 1 - 0.0331 * square(x * x)) & (log(u) >= x * x / 2 + d * (1 - v + log(v)))};
  };
  return d * while_loop([](const State& now) { return now[2]; }, attempt, State{key, ones_like(a), true})[1];
}

/// For a < 1, a draw for a + 1 times a uniform number to the power 1 / a.
Array draw(const Array& key, const Array& a, bool as_logarithm) {
  const auto one = [&](const Array& own, const Array& shape) {
    const auto [for_draw, for_power] = split<2>(own);
    const Array x = draw_one(for_draw, where(shape < 1, shape + 1, shape));
    const Array u = uniform(for_power, {}, {.dtype = a.dtype()});
    const Array power = where((shape < 1) & (u > 0), log1p(-u) / shape, 0);
    return where(shape < 0, NAN, as_logarithm ? log(x) + power : x * exp(power));
  };
  return watched_as_one({a}, [&] { return reshape(vmap(one)(random::split(key, a.size()), ravel(a)), a.shape()); });
}

/// How log x changes with a, if x keeps its place in the distribution: minus the derivative of the distribution
/// function in a, over x times the density. That function is a series below the mean, and a continued fraction above.
/// Both are summed from their far ends, each beside its derivative.
Array log_slope(const Array& shape, const Array& logarithm) {
  constexpr double kNearlyNormal = 1e6;
  const Array a = astype(shape, float64);
  const Array log_x = astype(logarithm, float64);
  const Array x = exp(log_x);
  const Array terms = astype(40 + 9 * sqrt(max(where((a > 0) & (a < kNearlyNormal), a, 0))), int32);
  using State = std::array<Array, 4>;
  const auto step = [&](const Array& done, const State& later) {
    const auto& [series, d_series, fraction, d_fraction] = later;
    const Array n = astype(terms - done, float64);
    const Array numerator = n * (a - n);
    return State{1 + x / (a + n) * series, x / (a + n) * (d_series - series / (a + n)),
                 x + 2 * n - 1 - a + numerator / fraction, (n - numerator * d_fraction / fraction) / fraction - 1};
  };
  const auto [series, d_series, fraction, d_fraction] =
      fori_loop(0, terms, step, State{ones_like(x), zeros_like(x), x + 2 * terms + 1 - a, -ones_like(x)});
  const Array below = (series * (digamma(a + 1) - log_x) - d_series) / a;
  const Array above = (log_x - digamma(a) - d_fraction / fraction) / fraction;
  return astype(where(a >= kNearlyNormal, (1 + x / a) / (2 * x), where(x < a + 3, below, above)), shape.dtype());
}

Array sample(const Array& key, const Array& a, bool as_logarithm) {
  const auto plain = [=](const Array& own, const Array& shape) { return draw(own, shape, as_logarithm); };
  const auto rule = [=](const Array& own, const Array& shape, const Array& /*none*/, const Array& da) {
    const Array y = sample(own, shape, as_logarithm);
    if (y.size() == 0) return Pair{y, da};
    const Array slope = log_slope(shape, as_logarithm ? y : log(y));
    return Pair{y, da * (as_logarithm ? slope : where(y == 0, 0, y * slope))};
  };
  return with_derivative(plain, rule)(key, a);
}

Array sample(const Array& key, const Array& a, const SampleOptions& options, bool as_logarithm) {
  const Shape shape = options.shape.value_or(a.shape());
  const DType dtype = float_dtype(options.dtype);
  return astype(sample(key, broadcast_to(astype(parameter(a, shape), compute_dtype(dtype)), shape), as_logarithm),
                dtype);
}

}  // namespace

Array gamma(const Operand& key, const Operand& a, const SampleOptions& options) {
  const Scope scope("random::gamma", key.where);
  return sample(key, a, options, false);
}

Array loggamma(const Operand& key, const Operand& a, const SampleOptions& options) {
  const Scope scope("random::loggamma", key.where);
  return sample(key, a, options, true);
}

Array beta(const Operand& key, const Operand& a, const Operand& b, const SampleOptions& options) {
  const Scope scope("random::beta", key.where);
  const DType dtype = float_dtype(options.dtype);
  const SampleOptions each{options.shape.value_or(broadcast_shape(std::array<Array, 2>{a, b})), compute_dtype(dtype)};
  const auto [first, second] = split<2>(key);
  return astype(ramie::logistic(loggamma(first, a, each) - loggamma(second, b, each)), dtype);
}

}  // namespace ramie::random
