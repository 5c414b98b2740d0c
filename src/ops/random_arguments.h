#pragma once

#include "ops/promotion.h"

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

}  // namespace ramie::detail
