#pragma once

#include "compiler/lowering.h"

namespace ramie::detail {

/// All of compiling but the machine code. The last `separate` results share their memory with no input and no other
/// result.
Lowered plan_program(const Program& program, size_t separate, const Target& whole);

std::shared_ptr<const Executable> with_code(Lowered lowered, const Target& target);

inline std::shared_ptr<const Executable> compile(const Program& program, size_t separate, const Target& target) {
  return with_code(plan_program(program, separate, target), target);
}

}  // namespace ramie::detail
