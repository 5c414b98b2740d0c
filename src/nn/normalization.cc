#include "ramie/nn/normalization.h"

#include "ops/scaling.h"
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

nn::Param filled_if(bool wanted, int64_t features, double value, DType dtype, SourceLocation where) {
  return wanted ? nn::Param(full({features}, {value, where}, dtype)) : nn::Param();
}

}  // namespace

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

using detail::filled_if;

LayerNorm::LayerNorm(int64_t features, const NormOptions& options, SourceLocation where)
    : scale(filled_if(options.use_scale, features, 1, options.param_dtype, where)),
      bias(filled_if(options.use_bias, features, 0, options.param_dtype, where)),
      epsilon(options.epsilon) {}

Array LayerNorm::operator()(const Operand& x) const {
  return detail::layer_norm(x, {if_filled(scale), if_filled(bias)}, epsilon);
}

RMSNorm::RMSNorm(int64_t features, const RMSNormOptions& options, SourceLocation where)
    : scale(filled_if(options.use_scale, features, 1, options.param_dtype, where)), epsilon(options.epsilon) {}

Array RMSNorm::operator()(const Operand& x) const { return detail::rms_norm(x, {if_filled(scale), {}}, epsilon); }

GroupNorm::GroupNorm(int64_t features, int64_t group_count, const NormOptions& options, SourceLocation where)
    : scale(filled_if(options.use_scale, features, 1, options.param_dtype, where)),
      bias(filled_if(options.use_bias, features, 0, options.param_dtype, where)),
      epsilon(options.epsilon),
      groups(group_count) {}

Array GroupNorm::operator()(const Operand& x) const {
  return detail::group_norm(x, {if_filled(scale), if_filled(bias)}, epsilon, groups);
}

BatchNorm::BatchNorm(int64_t features, const BatchNormOptions& options, SourceLocation where)
    : scale(filled_if(options.use_scale, features, 1, options.param_dtype, where)),
      bias(filled_if(options.use_bias, features, 0, options.param_dtype, where)),
      mean(zeros({features}, promote_types(options.param_dtype, float32), where), "batch_stats"),
      variance(ones_like(mean), "batch_stats"),
      momentum(options.momentum),
      epsilon(options.epsilon),
      axis_name(options.axis_name) {}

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
