#pragma once

#include "runtime/cpu/kernels.h"

// The kernels of eager operations on the CPU, which wait for no compiler. They are kept simple, since they are also
// what the compiler's tests compare against.

namespace ramie::detail::cpu {

/// Runs any first-order primitive. `tensors` are the operands and then the results.
void run_eagerly(const Operation& op, std::span<const Tensor> tensors);

/// Interprets the primitive's formula. An operand may be a scalar.
void elementwise(Primitive primitive, std::span<const Tensor> operands, const Tensor& result);
/// broadcast, transpose, slice or reverse.
void copy_view(const Operation& op, const Tensor& x, const Tensor& result);
void pad(const attr::Pad& padding, const Tensor& x, const Tensor& result);
void concatenate(int64_t axis, std::span<const Tensor> parts, const Tensor& result);
void reduce(const attr::Reduce& how, const Tensor& x, const Tensor& result);
void cumulative(const attr::Cumulative& how, const Tensor& x, const Tensor& result);
void argsort(const attr::Argsort& how, const Tensor& x, const Tensor& result);

}  // namespace ramie::detail::cpu
