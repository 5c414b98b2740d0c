#pragma once

#include <functional>

#include "ramie/array.h"

/// Those of `jax.nn.initializers`, with the same numbers. A weight's last two axes are its inputs and its outputs.
namespace ramie::nn::initializers {

using Initializer = std::function<Array(const Array& key, const Shape& shape, DType dtype)>;

Array zeros(const Array& key, const Shape& shape, DType dtype);
Array ones(const Array& key, const Shape& shape, DType dtype);
Initializer constant(const Array& value);
/// From 0 up to `scale`.
Initializer uniform(double scale = 0.01);
Initializer normal(double stddev = 0.01);
/// A standard normal between the bounds, which is then scaled.
Initializer truncated_normal(double stddev = 0.01, double lower = -2, double upper = 2);

enum class Fan : unsigned char { in, out, average, geometric_average };
/// The other axes are a receptive field, which multiplies both fans.
struct FanAxes {
  Shape in = {-2}, out = {-1}, batch = {};
};
enum class Distribution : unsigned char { truncated_normal, normal, uniform };
/// With a variance of `scale` over the fan.
Initializer variance_scaling(double scale, Fan fan, Distribution distribution, const FanAxes& axes = {});

inline Initializer lecun_normal() { return variance_scaling(1, Fan::in, Distribution::truncated_normal); }
inline Initializer lecun_uniform() { return variance_scaling(1, Fan::in, Distribution::uniform); }
inline Initializer he_normal() { return variance_scaling(2, Fan::in, Distribution::truncated_normal); }
inline Initializer he_uniform() { return variance_scaling(2, Fan::in, Distribution::uniform); }
inline Initializer glorot_normal() { return variance_scaling(1, Fan::average, Distribution::truncated_normal); }
inline Initializer glorot_uniform() { return variance_scaling(1, Fan::average, Distribution::uniform); }

/// Orthonormal columns, or rows if those are fewer, times `scale`.
Initializer orthogonal(double scale = 1, std::int64_t column_axis = -1);
/// For a convolution: such a matrix at the middle of the window, and zeros around it.
Initializer delta_orthogonal(double scale = 1, std::int64_t column_axis = -1);

}  // namespace ramie::nn::initializers

namespace ramie::nn {
using initializers::Initializer;
}
