#pragma once

#include <optional>
#include <vector>

#include "ramie/ops/numerics.h"

/// Resampling, along any axes.
namespace ramie::image {

enum class Kernel : unsigned char { nearest, linear, cubic, lanczos3, lanczos5 };

struct ResizeOptions {
  Kernel kernel = Kernel::linear;
  bool antialias = true;  ///< Widens the kernel where the image shrinks.
};
/// Pixels are squares, with their values at the centres. All but `nearest` give floats.
Array resize(const Operand& x, const Shape& shape, const ResizeOptions& options = {});
/// The same, where a place p along each of the axes moves to `p * scale + translation`. What was outside is zero.
Array scale_and_translate(const Operand& x, const Shape& shape, const Shape& axes, const Operand& scale,
                          const Operand& translation, const ResizeOptions& options = {});

struct MapOptions {
  bool linear = true;                  ///< Or else the nearest element.
  std::optional<PadMode> beyond = {};  ///< How the array goes on. By default it is `fill_value` there.
  Array fill_value = 0;
};
/// x between its elements, at points with a coordinate for each axis.
Array map_coordinates(const Operand& x, const std::vector<Array>& coordinates, const MapOptions& options = {});

}  // namespace ramie::image
