#pragma once

#include "compiler/cpu/function.h"

namespace ramie::detail::cpu {

/// It is loaded on first use.
const CodeGenerator& code_generator();

/// Turns each `Function` into loaded machine code, in parallel. Equal ones compile once, and what is on disk needs no
/// code generator at all.
std::vector<Executable::Function> generate(const std::vector<CodePtr>& codes, const Machine& machine);

}  // namespace ramie::detail::cpu
