#pragma once

#include "compiler/target.h"

namespace ramie::detail {

/// The last `separate` results share their memory with no input and no other result.
std::shared_ptr<const Executable> compile(const Program& program, size_t separate, const Target& whole);
/// For a program that has been through the passes.
std::shared_ptr<const Executable> compile_optimized(const Program& program, const Target& target);

}  // namespace ramie::detail
