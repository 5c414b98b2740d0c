#pragma once

#include <utility>
#include <variant>
#include <vector>

#include "ramie/array.h"

// Images are [batch, spatial axes..., channels]. A list with an entry for each spatial axis may be left empty, for
// ones.

namespace ramie {

enum class Padding : unsigned char {
  valid,  ///< None.
  same,   ///< Enough for ceil(size / stride) outputs, the odd one after.
};
/// For each spatial axis, how much to add before and after.
using ExplicitPadding = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct ConvOptions {
  Shape strides = {};
  std::variant<Padding, ExplicitPadding> padding = Padding::valid;
  Shape dilation = {};        ///< Of the kernel.
  Shape input_dilation = {};  ///< Of the images, for a transposed convolution.
  std::int64_t groups = 1;
};
/// The correlation of images with a kernel of shape [spatial axes..., channels / groups, features].
Array conv(const Operand& images, const Operand& kernel, const ConvOptions& options = {});

struct PoolOptions {
  Shape window;
  Shape strides = {};  ///< By default, the window.
  std::variant<Padding, ExplicitPadding> padding = Padding::valid;
};
/// The windows cover the axes just before the last. The first greatest element of each gets the gradient.
Array max_pool(const Operand& images, const PoolOptions& options);
/// Padding counts as zeros.
Array avg_pool(const Operand& images, const PoolOptions& options);

}  // namespace ramie
