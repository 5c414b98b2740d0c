#pragma once

#include "ramie/nn/variables.h"
#include "ramie/sharding.h"

// The features are the last axis. Statistics are taken in float32 at least.

namespace ramie::nn {

struct NormOptions {
  double epsilon = 1e-6;
  bool use_scale = true;
  bool use_bias = true;
  DType param_dtype = float32;
};

/// Normalises the features of each position.
struct LayerNorm {
  LayerNorm() = default;
  explicit LayerNorm(std::int64_t features, const NormOptions& options = {}, SourceLocation where = {});
  Array operator()(const Operand& x) const;

  Param scale, bias;
  double epsilon = 0;
  RAMIE_FIELDS(scale, bias, epsilon);
};

struct RMSNormOptions {
  double epsilon = 1e-6;
  bool use_scale = true;
  DType param_dtype = float32;
};

/// Divides the features of each position by their root mean square.
struct RMSNorm {
  RMSNorm() = default;
  explicit RMSNorm(std::int64_t features, const RMSNormOptions& options = {}, SourceLocation where = {});
  Array operator()(const Operand& x) const;

  Param scale;
  double epsilon = 0;
  RAMIE_FIELDS(scale, epsilon);
};

/// Normalises each group of features, over all axes but the first.
struct GroupNorm {
  GroupNorm() = default;
  GroupNorm(std::int64_t features, std::int64_t group_count, const NormOptions& options = {},
            SourceLocation where = {});
  Array operator()(const Operand& x) const;

  Param scale, bias;
  double epsilon = 0;
  std::int64_t groups = 1;
  RAMIE_FIELDS(scale, bias, epsilon, groups);
};

struct BatchNormOptions {
  double momentum = 0.99;  ///< The share of the running statistics that each call keeps.
  double epsilon = 1e-5;
  bool use_scale = true;
  bool use_bias = true;
  DType param_dtype = float32;
  AxisNames axis_name = {};  ///< The named axes that the batch is also spread over.
};

/// Normalises each feature over all other axes: in training by the batch's statistics, of which it keeps running
/// averages in "batch_stats", and in eval mode by those.
struct BatchNorm {
  BatchNorm() = default;
  explicit BatchNorm(std::int64_t features, const BatchNormOptions& options = {}, SourceLocation where = {});
  Array operator()(const Operand& x);

  Param scale, bias;
  State mean, variance;
  double momentum = 0, epsilon = 0;
  Mode mode = Mode::train;
  AxisNames axis_name;
  RAMIE_FIELDS(scale, bias, mean, variance, momentum, epsilon, mode, axis_name);
};

}  // namespace ramie::nn
