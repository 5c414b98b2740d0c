#pragma once

#include <variant>

#include "ramie/nn/initializers.h"
#include "ramie/nn/variables.h"
#include "ramie/ops/convolution.h"

// Images are [any batch axes, spatial axes..., channels].

namespace ramie::nn {

struct ConvOptions {
  Shape strides = {};
  std::variant<Padding, ExplicitPadding> padding = Padding::same;
  Shape dilation = {};
  std::int64_t groups = 1;
  bool use_bias = true;
  Initializer init = initializers::lecun_normal();
  DType param_dtype = float32;
};

/// A convolution, with a weight of [kernel..., inputs / groups, outputs].
struct Conv {
  Conv() = default;
  Conv(std::int64_t inputs, std::int64_t outputs, const Shape& kernel, Rng& rng, const ConvOptions& options = {},
       SourceLocation where = {});
  Array operator()(const Operand& images) const;

  Param weight, bias;
  Shape strides;
  std::variant<Padding, ExplicitPadding> padding;
  Shape dilation;
  std::int64_t groups = 1;
  RAMIE_FIELDS(weight, bias, strides, padding, dilation, groups);
};

/// A convolution of the images spaced out by the strides, as Flax's is: the kernel is not flipped.
struct ConvTranspose : Conv {
  using Conv::Conv;
  Array operator()(const Operand& images) const;
};

/// A pooling function as a layer.
template <Array (*Apply)(const Operand&, const PoolOptions&)>
struct Pool {
  Array operator()(const Operand& images) const { return Apply(images, {window, strides, padding}); }

  Shape window;
  Shape strides = {};
  std::variant<Padding, ExplicitPadding> padding = Padding::valid;
  RAMIE_FIELDS(window, strides, padding);
};
using MaxPool = Pool<max_pool>;
using AvgPool = Pool<avg_pool>;

}  // namespace ramie::nn
