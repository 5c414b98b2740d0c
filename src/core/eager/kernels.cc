#include "core/eager/kernels.h"

#include "runtime/cpu/backend.h"

namespace ramie::detail::cpu {
namespace {

void iota(const Tensor& result) {
  visit_dtype(result.dtype(), [&]<class T>() {
    for (int64_t i = 0, size = result.type->size(); i < size; ++i) result.as<T>()[i] = convert_element<T>(i);
  });
}

}  // namespace

void run_eagerly(const Operation& op, std::span<const Tensor> tensors) {
  if (!has_one_result(op.primitive)) return run_precompiled(op, tensors);
  const std::span<const Tensor> in = tensors.first(tensors.size() - 1);
  const Tensor& result = tensors.back();
  if (result.type->size() == 0) return;
  if (is_elementwise(op.primitive)) return elementwise(op.primitive, in, result);
  if (is_view(op.primitive)) return copy_view(op, in[0], result);
  switch (op.primitive) {
    case Primitive::iota: return iota(result);
    case Primitive::pad: return pad(op.as<attr::Pad>(), in[0], result);
    case Primitive::concatenate: return concatenate(op.as<attr::Concatenate>().axis, in, result);
    case Primitive::gather: return gather(op.as<attr::Gather>(), in[0], in[1], result);
    case Primitive::reduce: return reduce(op.as<attr::Reduce>(), in[0], result);
    case Primitive::cumulative: return cumulative(op.as<attr::Cumulative>(), in[0], result);
    case Primitive::argsort: return argsort(op.as<attr::Argsort>(), in[0], result);
    default: return run_precompiled(op, tensors);
  }
}

}  // namespace ramie::detail::cpu
