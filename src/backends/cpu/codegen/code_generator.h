#pragma once

#include "backends/cpu/codegen/loader.h"
#include "backends/cpu/codegen/target.h"

namespace ramie::detail::cpu {

/// Turns kernels and routines into loaded machine code, in parallel, and remembers them: equal ones compile once.
const CodeGenerator& code_generator();

Executable::Function function_in(const std::shared_ptr<const LoadedObject>& object, const NamedCode& named,
                                 const Target& target);

}  // namespace ramie::detail::cpu
