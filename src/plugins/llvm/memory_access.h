#pragma once

#include <optional>

#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// Where the lanes of a vector are in a buffer: lane i is at `first + i * step + offsets[i]`, in elements.
struct Access {
  LLVMValueRef buffer;
  DType dtype;
  LLVMValueRef first;  ///< An int64 scalar.
  int64_t step = 0;
  std::optional<Value> offsets = {};
  int lanes = 1;
  int active = 1;     ///< The lanes after these touch no memory.
  int64_t bound = 0;  ///< If not zero, nor do those outside [0, bound).
};

/// Lanes that touch no memory hold some value, but not poison. If all lanes are at one place, the result has one.
Value emit_load(Builder& builder, const Access& access);
void emit_store(const Access& access, Value value);
/// The same for a contiguous vector, which goes past the caches if it fills whole lines. A fence must follow.
void emit_streaming_store(const Access& access, Value value);

}  // namespace ramie::detail::cpu
