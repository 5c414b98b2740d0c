#pragma once

#include "core/ops/promotion.h"
#include "core/tracing/callable.h"

namespace ramie::detail {

inline DType float_dtype(std::optional<DType> dtype) {
  if (dtype && !is_floating(*dtype)) fail("the dtype must be a floating-point one, not {}", name_of(*dtype));
  return dtype.value_or(default_float());
}

/// A parameter of a distribution, which must not make the result larger than its shape.
inline Array parameter(const Array& x, const Shape& shape) {
  Shape joint = shape;
  if (!broadcast_into(joint, x.shape()) || joint != shape)
    fail("{} does not broadcast to {}", type_name(x), to_string(shape));
  return x;
}

/// A uniform number in [0, 1), as `uniform` gives it, and what more random bits add to it below its last place.
struct FineUniform {
  Array coarse, rest;

  /// 1 - u. It is the coarse one's, as JAX's is, but in the far tail where that has too few digits.
  Array complement() const { return 1 - coarse - where(coarse > 1 - 0x1p-16, rest, 0); }
};
/// It is float32 at least, since a half type has too few values for a tail.
FineUniform fine_uniform(const Array& key, const Shape& shape, DType dtype);

}  // namespace ramie::detail
