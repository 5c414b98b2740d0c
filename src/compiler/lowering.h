#pragma once

#include "compiler/code_generator.h"

namespace ramie::detail {

/// An executable that only lacks its functions, and the distinct code that they are to be.
struct Lowered {
  Executable executable;
  std::vector<Code> codes;
};

/// Fuses a simplified program and its sub-programs, and plans their memory. It `recomputes` if it repeats work so as to
/// keep less.
Lowered lower(const Program& program, const Machine& machine, bool recomputes = false);

}  // namespace ramie::detail
