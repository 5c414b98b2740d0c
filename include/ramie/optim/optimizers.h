#pragma once

#include <optional>

#include "ramie/optim/transformation.h"

// Optax's optimisers and their parts, with its defaults.

namespace ramie::optim {

GradientTransformation identity();
GradientTransformation set_to_zero();
/// Multiplies by a number, or by a schedule's value.
GradientTransformation scale(Schedule factor);
/// The same with the sign turned, so that adding the updates descends.
GradientTransformation scale_by_learning_rate(Schedule rate);
/// Holds each element within a bound.
GradientTransformation clip(const Array& max_delta);
/// Scales all down, if need be, so that their joint norm is within a bound.
GradientTransformation clip_by_global_norm(const Array& max_norm);
/// Adds a multiple of the parameters.
GradientTransformation add_decayed_weights(const Array& weight_decay, const std::optional<ParamMask>& mask = {});
/// Momentum.
GradientTransformation trace(double decay, bool nesterov = false);
/// Scales each update to the norm of its parameter.
GradientTransformation scale_by_trust_ratio();

struct AdamOptions {
  double b1 = 0.9, b2 = 0.999;
  double eps = 1e-8;
  double eps_root = 0;  ///< Added under the root.
};
GradientTransformation scale_by_adam(const AdamOptions& options = {});

struct AdagradOptions {
  double initial_accumulator_value = 0.1;
  double eps = 1e-7;
};
GradientTransformation scale_by_rss(const AdagradOptions& options = {});

struct RmsOptions {
  double decay = 0.9;
  double eps = 1e-8;
  double initial_scale = 0;
  bool eps_in_sqrt = true;
  bool centered = false;  ///< Divides by the standard deviation instead.
};
GradientTransformation scale_by_rms(const RmsOptions& options = {});

struct MomentumOptions {
  std::optional<double> momentum = {};
  bool nesterov = false;
};
GradientTransformation sgd(Schedule rate, const MomentumOptions& options = {});
GradientTransformation adam(Schedule rate, const AdamOptions& options = {});
GradientTransformation adagrad(Schedule rate, const AdagradOptions& options = {});
GradientTransformation rmsprop(Schedule rate, const RmsOptions& options = {}, const MomentumOptions& momentum = {});

struct AdamWOptions {
  double b1 = 0.9, b2 = 0.999;
  double eps = 1e-8, eps_root = 0;
  Array weight_decay = 1e-4;
  std::optional<ParamMask> mask = {};  ///< What decays. By default, all.
};
GradientTransformation adamw(Schedule rate, const AdamWOptions& options = {});

struct LambOptions {
  double b1 = 0.9, b2 = 0.999;
  double eps = 1e-6, eps_root = 0;
  Array weight_decay = 0.0;
  std::optional<ParamMask> mask = {};
};
GradientTransformation lamb(Schedule rate, const LambOptions& options = {});

}  // namespace ramie::optim
