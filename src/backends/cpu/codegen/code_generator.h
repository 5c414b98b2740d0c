#pragma once

#include "backends/cpu/backend.h"
#include "backends/cpu/codegen/loader.h"
#include "backends/cpu/codegen/target.h"

namespace ramie::detail::cpu {

Executable::Function function_in(const std::shared_ptr<const LoadedObject>& object, const NamedCode& named,
                                 const Target& target);

}  // namespace ramie::detail::cpu
