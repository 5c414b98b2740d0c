#include <numbers>

#include "core/ops/matrices.h"
#include "core/ops/random_arguments.h"
#include "ramie/control_flow.h"
#include "ramie/random.h"

// Functions of uniform, normal and gamma draws. Those of uniform ones use the finer bits in their tails.
namespace ramie::random {
namespace {

using namespace detail;

/// `draw(options, parameters...)`, with both options filled in, and in float32 at least.
Array derived(const char* name, const Operand& key, const SampleOptions& options, const auto& draw,
              const auto&... parameters) {
  const Scope scope(name, key.where);
  const Shape shape = options.shape.value_or(broadcast_shape(std::array<Array, sizeof...(parameters)>{parameters...}));
  const DType dtype = float_dtype(options.dtype), wide = compute_dtype(dtype);
  return fused_if_large(product(shape), [&] {
    return astype(draw(SampleOptions{shape, wide}, astype(parameter(parameters, shape), wide)...), dtype);
  });
}

/// A uniform number, and 1 less it. Neither is 0, and the lesser has all its digits.
std::pair<Array, Array> both_tails(const Array& key, const SampleOptions& as) {
  const FineUniform u = fine_uniform(key, *as.shape, *as.dtype);
  return {u.coarse + where(u.coarse < 0x1p-16, u.rest, 0), u.complement()};
}

Array log_of(const Array& u, const Array& complement) { return where(u < 0.5, log(u), log1p(-complement)); }

SampleOptions with_last(SampleOptions options, const Shape& sizes) {
  options.shape = joined({options.shape.value_or(Shape()), sizes});
  return options;
}

}  // namespace

Array cauchy(const Operand& key, const SampleOptions& options) {
  return derived("random::cauchy", key, options, [&](const SampleOptions& as) {
    const auto [u, rest] = both_tails(key, as);
    const Array angle = std::numbers::pi * minimum(u, rest);
    return where(u < 0.5, -1, 1) * cos(angle) / sin(angle);
  });
}

Array laplace(const Operand& key, const SampleOptions& options) {
  return derived("random::laplace", key, options, [&](const SampleOptions& as) {
    const auto [u, rest] = both_tails(key, as);
    return where(u < 0.5, -1, 1) * log(2 * minimum(u, rest));
  });
}

Array logistic(const Operand& key, const SampleOptions& options) {
  return derived("random::logistic", key, options, [&](const SampleOptions& as) {
    const auto [u, rest] = both_tails(key, as);
    return log(u / rest);
  });
}

Array maxwell(const Operand& key, const SampleOptions& options) {
  return derived("random::maxwell", key, options, [&](const SampleOptions& as) {
    return sqrt(sum(square(normal(key, *with_last(as, {3}).shape, as.dtype)), {-1}));
  });
}

Array rayleigh(const Operand& key, const Operand& scale, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    return own * sqrt(-2 * std::apply(log_of, both_tails(key, as)));
  };
  return derived("random::rayleigh", key, options, draw, scale);
}

Array lognormal(const Operand& key, const Operand& sigma, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    return exp(own * normal(key, *as.shape, as.dtype));
  };
  return derived("random::lognormal", key, options, draw, sigma);
}

Array pareto(const Operand& key, const Operand& b, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    return exp(exponential(key, *as.shape, as.dtype) / own);
  };
  return derived("random::pareto", key, options, draw, b);
}

Array weibull_min(const Operand& key, const Operand& scale, const Operand& concentration,
                  const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& width, const Array& power) {
    const auto [u, rest] = both_tails(key, as);
    return width * exp(log(-log_of(rest, u)) / power);
  };
  return derived("random::weibull_min", key, options, draw, scale, concentration);
}

// Michael, Schucany and Haas: one of two roots, whose product is the mean's square. The larger does not cancel.
Array wald(const Operand& key, const Operand& mean, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    const auto [for_roots, for_choice] = split<2>(key);
    const Array half = own * square(normal(for_roots, *as.shape, as.dtype)) / 2;
    const Array ratio = 1 + half + sqrt(half) * sqrt(2 + half);
    return where(uniform(for_choice, *as.shape, {.dtype = as.dtype}) <= ratio / (ratio + 1), own / ratio, own * ratio);
  };
  return derived("random::wald", key, options, draw, mean);
}

Array triangular(const Operand& key, const Operand& left, const Operand& mode, const Operand& right,
                 const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& low, const Array& peak, const Array& high) {
    const auto [u, rest] = both_tails(key, as);
    const Array is_left = u * (high - low) < peak - low;
    const Array distance = sqrt((high - low) * where(is_left, u * (peak - low), rest * (high - peak)));
    return where(is_left, low + distance, high - distance);
  };
  return derived("random::triangular", key, options, draw, left, mode, right);
}

Array chisquare(const Operand& key, const Operand& degrees, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) { return 2 * gamma(key, own / 2, as); };
  return derived("random::chisquare", key, options, draw, degrees);
}

Array t(const Operand& key, const Operand& degrees, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    const auto [for_normal, for_gamma] = split<2>(key);
    return normal(for_normal, *as.shape, as.dtype) * exp((log(own / 2) - loggamma(for_gamma, own / 2, as)) / 2);
  };
  return derived("random::t", key, options, draw, degrees);
}

Array f(const Operand& key, const Operand& numerator, const Operand& denominator, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& above, const Array& below) {
    const auto [for_below, for_above] = split<2>(key);
    return exp(loggamma(for_above, above / 2, as) - loggamma(for_below, below / 2, as)) * (below / above);
  };
  return derived("random::f", key, options, draw, numerator, denominator);
}

Array generalized_normal(const Operand& key, const Operand& power, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    const auto [for_size, for_sign] = split<2>(key);
    return rademacher(for_sign, as) * exp(loggamma(for_size, 1 / own, as) / own);
  };
  return derived("random::generalized_normal", key, options, draw, power);
}

Array rademacher(const Operand& key, const SampleOptions& options) {
  const Scope scope("random::rademacher", key.where);
  const Shape shape = options.shape.value_or(Shape());
  return fused_if_large(product(shape), [&] {
    return astype(where(bernoulli(key, 0.5, shape), 1, -1), options.dtype.value_or(default_int()));
  });
}

Array geometric(const Operand& key, const Operand& p, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    return floor(std::apply(log_of, both_tails(key, as)) / log1p(-own)) + 1;
  };
  const DType dtype = compute_dtype(floating(weak_dtype(p)).dtype);
  return astype(derived("random::geometric", key, {options.shape, dtype}, draw, p),
                options.dtype.value_or(default_int()));
}

// Of n uniform numbers, the middle one has a beta distribution. It settles half of them, and leaves a like problem.
Array binomial(const Operand& key, const Operand& n, const Operand& p, const SampleOptions& options) {
  const Scope scope("random::binomial", key.where);
  const Shape shape = options.shape.value_or(broadcast_shape(std::array<Array, 2>{n, p}));
  const auto spread = [&](const Array& x) {
    return broadcast_to(stop_gradient(astype(parameter(x, shape), float64)), shape);
  };
  const Array trials = floor(spread(n)), chance = spread(p);
  using State = std::array<Array, 4>;
  const auto halve = [](const State& before) {
    const auto& [old_key, left, share, count] = before;
    const auto [next, own] = split<2>(old_key);
    const Array rank = maximum(floor((left + 1) / 2), 1);
    const Array middle = beta(own, rank, maximum(left + 1 - rank, 1), {.dtype = float64});
    const Array is_below = (middle < share) & (left > 0);
    return State{next, where(is_below, left - rank, rank - 1),
                 where(is_below, (share - middle) / (1 - middle), share / middle), count + is_below * rank};
  };
  const Array is_valid = (trials >= 0) & (chance >= 0) & (chance <= 1);
  const State start{key, where(is_valid & isfinite(trials), trials, 0), chance, zeros_like(trials)};
  const Array count = while_loop([](const State& now) { return any(now[1] > 0); }, halve, start)[3];
  return astype(where(is_valid, where(isinf(trials) & (chance > 0), INFINITY, count), NAN),
                options.dtype.value_or(default_float()));
}

Array multinomial(const Operand& key, const Operand& n, const Operand& p, const SampleOptions& options) {
  const Scope scope("random::multinomial", key.where);
  const Shape shape = options.shape.value_or(broadcast_shape(std::array<Array, 2>{as_column(n), p}));
  const Array shares = moveaxis(broadcast_to(astype(p, float64), shape), -1, 0);
  const Array later = cumsum(shares, {0, true});
  const auto take_share = [](const Array& left, const std::array<Array, 2>& one) {
    const Array count = binomial(one[0], left, one[1], {.dtype = float64});
    return std::pair{left - count, count};
  };
  const std::array each{random::split(key, shares.shape(0)), minimum(shares / where(later == 0, 1, later), 1)};
  const Array counts = ramie::scan(take_share, broadcast_to(astype(n, float64), part(shares.shape(), 1)), each).second;
  return astype(moveaxis(counts, 0, -1),
                options.dtype.value_or(floating(common_dtype(std::array<Array, 2>{n, p})).dtype));
}

Array dirichlet(const Operand& key, const Operand& alpha, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) { return nn::softmax(loggamma(key, own, as)); };
  const Shape last = {alpha.shape(-1, key.where)};
  return derived("random::dirichlet", key, options.shape ? with_last(options, last) : options, draw, alpha);
}

// Barthe, Guédon, Mendelson and Naor (2005).
Array ball(const Operand& key, int64_t dimensions, const Operand& power, const SampleOptions& options) {
  const auto draw = [&](const SampleOptions& as, const Array& own) {
    const auto [for_point, for_slack] = split<2>(key);
    const Array x = generalized_normal(for_point, own, as);
    const Array sizes = sum(pow(abs(x), own), {-1});
    return x / pow(as_column(sizes + exponential(for_slack, sizes.shape(), as.dtype)), 1 / own);
  };
  return derived("random::ball", key, with_last(options, {dimensions}), draw, power);
}

// Mezzadri (2007): Q is uniform once R's diagonal is positive.
Array orthogonal(const Operand& key, int64_t rows, int64_t columns, const SampleOptions& options) {
  const Scope scope("random::orthogonal", key.where);
  const DType dtype = options.dtype.value_or(default_float());
  const Shape tall = *with_last(options, {std::max(rows, columns), std::min(rows, columns)}).shape;
  const auto [q, r] = linalg::qr(normal(key, tall, compute_dtype(dtype)));
  const Array x = astype(q * as_row(sign(diagonal_of(r))), dtype);
  return rows < columns ? transposed(x) : x;
}

}  // namespace ramie::random
