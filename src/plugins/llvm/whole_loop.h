#pragma once

#include "compiler/cpu/function.h"
#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// Writes the body of a function that is a loop. After its buffers comes a `LoopWatch`.
void emit_whole_loop(Builder& builder, const Function& function, const Machine& machine);

}  // namespace ramie::detail::cpu
