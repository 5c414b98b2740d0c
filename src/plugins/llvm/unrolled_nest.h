#pragma once

#include "compiler/loops/kernel.h"
#include "plugins/llvm/elements.h"

namespace ramie::detail::cpu {

/// The buffers of a kernel, some of which are in registers.
class Operands {
 public:
  /// Empty if the buffer is better read from memory a piece at a time.
  virtual Elements whole(size_t buffer, DType dtype) = 0;
  virtual LLVMValueRef memory(size_t buffer) = 0;
  /// The registers that a store changes, or null if it must go to memory.
  virtual Elements* registers(size_t buffer, DType dtype) = 0;

 protected:
  ~Operands() = default;
};

/// Writes all the turns of a small kernel as straight-line code. Each instruction is computed once for each element
/// that is needed of it, in as few vectors as hold those.
void emit_unrolled(const Registers& registers, const Kernel& kernel, Operands& operands);

}  // namespace ramie::detail::cpu
