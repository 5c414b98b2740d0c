#pragma once

#include "compiler/compile.h"

namespace ramie::detail::cpu {

/// Turns kernels into loaded machine code, in parallel, and remembers them: equal kernels compile once.
CodeGenerator& code_generator();

}  // namespace ramie::detail::cpu
