#pragma once

#include "compiler/cpu/loop_nest.h"
#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// Writes the kernel's tasks from `begin` up to `end` as loops around explicit vector code.
void emit_looped(Builder& builder, const Kernel& kernel, const LoopNest& nest, std::span<const LLVMValueRef> buffers,
                 LLVMValueRef begin, LLVMValueRef end);

}  // namespace ramie::detail::cpu
