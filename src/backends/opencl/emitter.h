#pragma once

#include "backends/opencl/dialect.h"
#include "compiler/kernel.h"

namespace ramie::detail::opencl {

/// A kernel's text, and how to launch it.
struct Emitted {
  std::string text;
  int64_t count;  ///< Its one number: the turns of the loops that are not reduced.
  int64_t items;
};

/// Neighbouring work-items take neighbouring turns of the innermost loop, so that their accesses coalesce. If that loop
/// is reduced, a work-group shares the turns of each result, and combines them in a tree. Otherwise an item has its
/// own.
Emitted emit(const Kernel& kernel, const Dialect& dialect);

}  // namespace ramie::detail::opencl
