#pragma once

#include "compiler/cpu/function.h"
#include "compiler/cpu/standalone.h"
#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// A function that only its module sees. Each letter is a parameter: `p` a pointer, `i` an int, and `l` an int64.
LLVMValueRef add_private_function(LLVMModuleRef module, const std::string& name, std::string_view parameters,
                                  bool gives_int);
LLVMValueRef call_function(Builder& builder, LLVMValueRef function, std::vector<LLVMValueRef> arguments);
LLVMValueRef byte_at(Builder& builder, LLVMValueRef memory, LLVMValueRef offset);
LLVMValueRef byte_at(Builder& builder, LLVMValueRef memory, size_t offset);
LLVMValueRef int_constant(const Builder& builder, int value);
void copy_bytes(Builder& builder, LLVMValueRef target, LLVMValueRef source, size_t bytes);

/// The caller's way to share work.
struct ParallelFor {
  LLVMValueRef function, pool;
};

/// Writes code that does what the runtime would with a plan, and returns the status of a check that fails. `kernels`
/// are the functions of the program's codes.
void emit_plan(Builder& builder, const Standalone::Entry& entry, std::span<const LLVMValueRef> kernels,
               const std::vector<LLVMValueRef>& arguments, std::array<LLVMValueRef, 2> arenas,
               std::optional<ParallelFor> threads);

}  // namespace ramie::detail::cpu
