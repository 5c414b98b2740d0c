#pragma once

#include "compiler/target.h"

namespace ramie::detail {

/// An executable that only lacks its functions, and the distinct code that they are to be.
struct Lowered {
  Executable executable;
  std::vector<CodePtr> codes;
};

/// Fuses a simplified program and its sub-programs, and plans their memory. It `recomputes` if it repeats work so as to
/// keep less.
Lowered lower(const Program& program, const Target& target, bool recomputes = false);

}  // namespace ramie::detail
