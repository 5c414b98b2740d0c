#pragma once

#include "core/ir/operation.h"

namespace ramie::detail {

using OperandTypes = SmallVector<const Type*, 4>;

/// The types of an operation's results. Throws, in the user's terms, if the operands do not suit it.
/// An elementwise operand may have rank 0; the tracer broadcasts those, so that in a program all shapes are equal.
Types infer_types(const Operation& op, const OperandTypes& operands);
/// The same for a first-order operation that is not an effect.
Type infer_type(const Operation& op, const OperandTypes& operands);

/// The size of a convolution's output along one axis.
int64_t convolved_size(int64_t padded_size, int64_t kernel_size, int64_t stride, int64_t dilation);

/// The type with one more axis in front, or one fewer.
inline Type stacked(const Type& type, int64_t size) { return type.with_shape(with_inserted(type.shape, 0, size)); }
inline Type unstacked(const Type& type) { return type.with_shape(part(type.shape, 1)); }

}  // namespace ramie::detail
