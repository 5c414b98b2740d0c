#pragma once

#include "compiler/kernel.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// An executable that only lacks its functions, and the distinct kernels that they are to be.
struct Lowered {
  Executable executable;
  std::vector<Kernel> kernels;
};

/// Fuses a simplified program and its sub-programs, and plans their memory.
Lowered lower(const Program& program);

}  // namespace ramie::detail
