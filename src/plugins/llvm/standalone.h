#pragma once

#include "compiler/cpu/function.h"
#include "compiler/cpu/standalone.h"
#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// Fills a module with the library, whose entries and error function are all that it shows.
void emit_standalone(LLVMModuleRef module, const Standalone& library, const Machine& machine,
                     FunctionRef<LLVMValueRef(const Function&)> add_kernel);

}  // namespace ramie::detail::cpu
