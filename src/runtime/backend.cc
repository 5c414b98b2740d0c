#include "runtime/backend.h"

#include <cstring>

#include "core/base/error.h"

namespace ramie::detail {

void Backend::copy(void* target, const void* source, size_t bytes, int /*queue_id*/) {
  if (target != source) std::memmove(target, source, bytes);
}

void Backend::clear(void* target, size_t bytes, int /*queue_id*/) { std::memset(target, 0, bytes); }

int64_t estimate_cost(const Operation& op, const Tensors& tensors) {
  double cost = 0;
  const size_t first = op.primitive == Primitive::gather || op.primitive == Primitive::slice ? 1 : 0;
  for (size_t i = first; i < tensors.size(); ++i) cost += static_cast<double>(tensors[i].type->size());
  const auto result_size = static_cast<double>(tensors.empty() ? 0 : tensors.back().type->size());
  if (op.primitive == Primitive::matmul) {
    cost += result_size * static_cast<double>(tensors[0].shape().back()) / kProductGain;
  } else if (op.primitive == Primitive::convolution || op.primitive == Primitive::argsort ||
             op.primitive == Primitive::fft) {
    cost *= 16;
  } else if (op.primitive == Primitive::factorize || op.primitive == Primitive::triangular_solve) {
    cost *= 16 + static_cast<double>(tensors[0].shape().back()) / kProductGain;
  }
  return static_cast<int64_t>(std::min(cost, 1e18));
}

}  // namespace ramie::detail
