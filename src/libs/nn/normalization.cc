#include "ramie/nn/normalization.h"

#include "core/ops/scaling.h"
#include "ramie/collectives.h"
#include "ramie/detail/layers.h"

namespace ramie::detail {
namespace {

void require_features(const Array& x, const MaybeArray& each) {
  if (x.ndim() == 0 || (each && each->shape() != Shape{x.shape(-1)}))
    fail("the last axis of {} does not match the layer's features{}", type_name(x),
         each ? ", " + type_name(*each) : "");
}

/// Scales and shifts what `normalize` makes of x in a wide dtype.
Array normalized(const Array& x, const ScaleAndBias& affine, FunctionRef<Array(const Array&)> normalize) {
  Arrays operands = {as_floating(x)};
  for (const MaybeArray& each : {affine.scale, affine.bias}) {
    require_features(x, each);
    if (each) operands.push_back(*each);
  }
  Array y = normalize(widened(operands[0]));
  if (affine.scale) y *= *affine.scale;
  if (affine.bias) y += *affine.bias;
  return narrowed(y, common_dtype(operands));
}

void initialize(nn::Param& scale, nn::Param& bias, int64_t features, const auto& options, SourceLocation where) {
  const ScaleAndBias made = initial_affine(features, options.use_scale, options.use_bias, options.param_dtype, where);
  if (made.scale) scale = nn::Param(*made.scale);
  if (made.bias) bias = nn::Param(*made.bias);
}

}  // namespace

ScaleAndBias initial_affine(int64_t features, bool use_scale, bool use_bias, DType dtype, SourceLocation where) {
  return {use_scale ? ones({features}, dtype, where) : MaybeArray(),
          use_bias ? zeros({features}, dtype, where) : MaybeArray()};
}

Moments initial_moments(int64_t features, DType dtype, SourceLocation where) {
  const Array centre = zeros({features}, promote_types(dtype, float32), where);
  return {centre, ones_like(centre)};
}

Array layer_norm(const Operand& x, const ScaleAndBias& affine, double epsilon) {
  const Scope scope("LayerNorm", x.where);
  return normalized(x, affine, [&](const Array& wide) { return standardized(wide, -1, epsilon); });
}

Array rms_norm(const Operand& x, const ScaleAndBias& affine, double epsilon) {
  const Scope scope("RMSNorm", x.where);
  return normalized(x, affine, [&](const Array& wide) { return over_root_mean_square(wide, -1, epsilon); });
}

Array group_norm(const Operand& x, const ScaleAndBias& affine, double epsilon, int64_t groups) {
  const Scope scope("GroupNorm", x.where);
  if (x.ndim() < 2 || groups < 1 || x.shape(-1) % groups != 0)
    fail("needs a batch, and features that divide into {} groups, not {}", groups, type_name(x));
  const Shape grouped = {x.shape(0), product(part(x.shape(), 1, x.ndim() - 1)), groups, x.shape(-1) / groups};
  return normalized(x, affine, [&](const Array& wide) {
    return standardized(reshape(wide, grouped), {1, 3}, epsilon).reshape(x.shape());
  });
}

Array batch_norm(const Operand& x, const ScaleAndBias& affine, double epsilon, Moments& running,
                 std::optional<double> momentum, const AxisNames& axis_name) {
  const Scope scope("BatchNorm", x.where);
  require_features(x, running.mean);
  if (momentum && (x.ndim() < 2 || x.size() == 0)) fail("needs a batch to take statistics from, not {}", type_name(x));
  return normalized(x, affine, [&](const Array& wide) {
    if (!momentum) return (wide - running.mean) * rsqrt(running.variance + epsilon);
    const auto over_batch = [&](const Array& each) {
      const Array own = mean(each, {range(0, x.ndim() - 1)});
      return axis_name.list.empty() ? own : pmean(own, axis_name);
    };
    const Array centre = over_batch(wide);
    const Array variance = over_batch(square(wide - centre));
    const auto blend = [&](const Array& old, const Array& now) {
      return astype(*momentum * old + (1 - *momentum) * stop_gradient(now), old.dtype());
    };
    running = {blend(running.mean, centre), blend(running.variance, variance)};
    return (wide - centre) * rsqrt(variance + epsilon);
  });
}

}  // namespace ramie::detail

namespace ramie::nn {

LayerNorm::LayerNorm(int64_t features, const NormOptions& options, SourceLocation where) : epsilon(options.epsilon) {
  detail::initialize(scale, bias, features, options, where);
}

Array LayerNorm::operator()(const Operand& x) const {
  return detail::layer_norm(x, {if_filled(scale), if_filled(bias)}, epsilon);
}

RMSNorm::RMSNorm(int64_t features, const RMSNormOptions& options, SourceLocation where) : epsilon(options.epsilon) {
  if (const auto made = detail::initial_affine(features, options.use_scale, false, options.param_dtype, where).scale)
    scale = Param(*made);
}

Array RMSNorm::operator()(const Operand& x) const { return detail::rms_norm(x, {if_filled(scale), {}}, epsilon); }

GroupNorm::GroupNorm(int64_t features, int64_t group_count, const NormOptions& options, SourceLocation where)
    : epsilon(options.epsilon), groups(group_count) {
  detail::initialize(scale, bias, features, options, where);
}

Array GroupNorm::operator()(const Operand& x) const {
  return detail::group_norm(x, {if_filled(scale), if_filled(bias)}, epsilon, groups);
}

BatchNorm::BatchNorm(int64_t features, const BatchNormOptions& options, SourceLocation where)
    : momentum(options.momentum), epsilon(options.epsilon), axis_name(options.axis_name) {
  detail::initialize(scale, bias, features, options, where);
  const detail::Moments running = detail::initial_moments(features, options.param_dtype, where);
  mean = State(running.mean, "batch_stats");
  variance = State(running.variance, "batch_stats");
}

Array BatchNorm::operator()(const Operand& x) {
  detail::Moments running{mean, variance};
  Array y = detail::batch_norm(x, {if_filled(scale), if_filled(bias)}, epsilon, running,
                               mode == Mode::train ? std::optional(momentum) : std::nullopt, axis_name);
  if (mode == Mode::eval) return y;
  mean = Operand(running.mean, x.where);
  variance = Operand(running.variance, x.where);
  return y;
}

}  // namespace ramie::nn
