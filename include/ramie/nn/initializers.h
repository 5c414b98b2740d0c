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
/// A normal within two deviations, which is then scaled.
Initializer truncated_normal(double stddev = 0.01);

enum class Fan : unsigned char { in, out, average };
enum class Distribution : unsigned char { truncated_normal, normal, uniform };
/// With a variance of `scale` over the fan.
Initializer variance_scaling(double scale, Fan fan, Distribution distribution);

inline Initializer lecun_normal() { return variance_scaling(1, Fan::in, Distribution::truncated_normal); }
inline Initializer lecun_uniform() { return variance_scaling(1, Fan::in, Distribution::uniform); }
inline Initializer he_normal() { return variance_scaling(2, Fan::in, Distribution::truncated_normal); }
inline Initializer he_uniform() { return variance_scaling(2, Fan::in, Distribution::uniform); }
inline Initializer glorot_normal() { return variance_scaling(1, Fan::average, Distribution::truncated_normal); }
inline Initializer glorot_uniform() { return variance_scaling(1, Fan::average, Distribution::uniform); }

/// Orthonormal columns, or rows if those are fewer, times `scale`.
Initializer orthogonal(double scale = 1);

}  // namespace ramie::nn::initializers

namespace ramie::nn {
using initializers::Initializer;
}
