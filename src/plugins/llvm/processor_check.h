#pragma once

#include "plugins/llvm/value.h"
#include "runtime/machine.h"

namespace ramie::detail::cpu {

/// Keeps a function to the instructions that every processor of the machine's family has.
void keep_to_baseline(LLVMValueRef function, const Machine& machine);

/// Such a function, which gives 1 if the processor runs code for the machine, and else 0.
LLVMValueRef add_processor_check(LLVMModuleRef module, const Machine& machine);

}  // namespace ramie::detail::cpu
