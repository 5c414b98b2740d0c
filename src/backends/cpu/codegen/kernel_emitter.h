#pragma once

#include "backends/cpu/codegen/loop_nest.h"
#include "backends/cpu/codegen/value.h"

namespace ramie::detail::cpu {

/// Writes the body of a `KernelFunction` that runs the kernel as explicit vector code.
void emit_kernel(Builder& builder, const Kernel& kernel, const LoopNest& nest);

}  // namespace ramie::detail::cpu
