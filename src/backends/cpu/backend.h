#pragma once

#include "runtime/backend.h"

namespace ramie::detail {
class CodeGenerator;
}

namespace ramie::detail::cpu {

/// The back end that all CPU devices share.
Backend& backend();

/// Turns kernels and routines into loaded machine code, in parallel, and remembers them: equal ones compile once.
const CodeGenerator& code_generator();

}  // namespace ramie::detail::cpu
