#pragma once

#include <llvm-c/Types.h>

#include <string>

#include "backends/cpu/codegen/loop_nest.h"

namespace ramie::detail::cpu {

/// Adds to the module a `KernelFunction` with this name that runs the kernel as explicit vector code.
void emit_kernel(LLVMModuleRef module, const std::string& name, const Kernel& kernel, const LoopNest& nest);

}  // namespace ramie::detail::cpu
