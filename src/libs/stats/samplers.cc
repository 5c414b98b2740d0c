#include "core/ops/matrices.h"
#include "core/ops/random_arguments.h"
#include "core/tracing/nans.h"
#include "ramie/control_flow.h"
#include "ramie/random.h"

namespace ramie::random {
namespace {

using namespace detail;

/// Knuth's method: how many uniform numbers can be multiplied before the product falls to exp(-mean).
Array count_arrivals(const Array& key, const Array& mean) {
  using State = std::array<Array, 3>;
  const auto arrive = [&](const State& before) {
    const auto& [old_key, count, log_product] = before;
    const auto [next, own] = split<2>(old_key);
    return State{next, count + (log_product > -mean),
                 log_product + log(uniform(own, mean.shape(), {.dtype = float32}))};
  };
  const auto goes_on = [&](const State& now) { return any(now[2] > -mean); };
  return while_loop(goes_on, arrive, State{key, -ones_like(mean), zeros_like(mean)})[1];
}

/// Hörmann's transformed rejection, for a mean of 10 or more. Its last test takes the difference of large numbers, and
/// so is in float64.
Array transform_and_reject(const Array& key, const Array& mean) {
  const Array b = 0.931 + 2.53 * sqrt(mean);
  const Array a = -0.059 + 0.02483 * b;
  using State = std::array<Array, 3>;
  const auto attempt = [&](const State& before) {
    const auto [next, for_u, for_v] = split<3>(before[0]);
    const Array u = astype(uniform(for_u, mean.shape(), {.dtype = float32}), float64) - 0.5;
    const Array v = astype(uniform(for_v, mean.shape(), {.dtype = float32}), float64);
    const Array edge = 0.5 - abs(u);
    const Array k = floor((2 * a / edge + b) * u + mean + 0.43);
    const Array is_inside = (edge >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2));
    const Array is_outside = (k < 0) | ((edge < 0.013) & (v > edge));
    const Array is_under =
        log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / square(edge) + b)) <= k * log(mean) - mean - lgamma(k + 1);
    const Array accepted = is_inside | (~is_outside & is_under);
    return State{next, where(accepted, k, before[1]), before[2] | accepted};
  };
  const auto goes_on = [](const State& now) { return ~all(now[2]); };
  return while_loop(goes_on, attempt, State{key, mean, isinf(mean)})[1];
}

Array chosen_positions(const Array& key, int64_t size, const Shape& shape, const ChoiceOptions& options) {
  const int64_t count = product(shape);
  if (count == 0) return zeros(shape, default_int());
  if (size <= 0 || (!options.replace && count > size))
    fail("cannot take {} from {}{}", count, size, size <= 0 ? "" : " without replacement");
  if (!options.p)
    return options.replace ? randint(key, shape, 0, size) : reshape(permutation(key, size)[Slice{0, count}], shape);

  const Array p = widened(as_floating(*options.p));
  if (p.shape() != Shape{size}) fail("p must be a vector of {}, not {}", size, type_name(p));
  if (!options.replace) return reshape(top_k(gumbel(key, {size}, p.dtype()) + log(p), count).second, shape);
  // In float32, the totals of many items would round each one's share.
  const Array totals = cumsum(astype(p, float64));
  const FineUniform u = fine_uniform(key, shape, p.dtype());
  return searchsorted(totals, totals[-1] * (1 - astype(u.coarse, float64) - u.rest));
}

}  // namespace

Array choice(const Operand& key, const Operand& x, const Shape& shape, const ChoiceOptions& options) {
  const Scope scope("random::choice", key.where);
  if (x.ndim() == 0 && !is_integer(x.dtype())) fail("needs an array or a count, not {}", type_name(x));
  check_size({int32, shape});
  const Array positions =
      chosen_positions(key, x.ndim() == 0 ? x.item<int64_t>() : x.shape(options.axis), shape, options);
  return x.ndim() == 0 ? positions : take(x, positions, {.axis = options.axis, .out_of_range = OutOfRange::clamp});
}

Array exponential(const Operand& key, const Shape& shape, std::optional<DType> dtype) {
  const Scope scope("random::exponential", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    return astype(0 - log(fine_uniform(key, shape, float_dtype(dtype)).complement()), float_dtype(dtype));
  });
}

Array poisson(const Operand& key, const Operand& mean, const SampleOptions& options) {
  const Scope scope("random::poisson", key.where);
  const DType dtype = options.dtype.value_or(default_int());
  if (!is_integer(dtype)) fail("the dtype must be an integer one, not {}", name_of(dtype));
  const Shape shape = options.shape.value_or(mean.shape());
  const Array rate = broadcast_to(astype(stop_gradient(parameter(mean, shape)), float64), shape);
  const Array is_large = rate >= 10;
  return watched_as_one({}, [&] {
    const Array few = count_arrivals(key, astype(where(is_large, 0, rate), float32));
    const Array many = transform_and_reject(key, where(is_large, rate, 1e5));
    return astype(where(is_large, many, where(rate > 0, maximum(few, 0), where(rate == 0, 0, -1))), dtype);
  });
}

Array multivariate_normal(const Operand& key, const Operand& mean, const Operand& covariance,
                          const SampleOptions& options) {
  const Scope scope("random::multivariate_normal", key.where);
  if (mean.ndim() < 1 || covariance.ndim() < 2 || covariance.shape(-1) != mean.shape(-1))
    fail("the covariance {} does not suit the mean {}", type_name(covariance), type_name(mean));
  const DType dtype =
      float_dtype(options.dtype.value_or(floating(common_dtype(std::array<Array, 2>{mean, covariance})).dtype));
  const Array factor = linalg::cholesky(astype(covariance, compute_dtype(dtype)));
  const Array like = diagonal_of(factor);
  const Shape shape = options.shape ? joined({*options.shape, Shape{mean.shape(-1)}})
                                    : broadcast_shape(std::array<Array, 2>{mean, like});
  parameter(like, shape);
  return astype(parameter(mean, shape) +
                    squeeze(matmul(as_row(normal(key, shape, compute_dtype(dtype))), transposed(factor)), -2),
                dtype);
}

}  // namespace ramie::random
