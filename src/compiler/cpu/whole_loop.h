#pragma once

#include "compiler/cpu/function.h"

namespace ramie::detail::cpu {

/// A loop as one function, and the values that are its buffers.
struct WholeLoop {
  std::shared_ptr<Function> function;
  Vars reads, writes;

  /// Nothing if it has work that threads should share, or is too long to compile quickly.
  static std::optional<WholeLoop> of(const loops::StatementPtr& loop, const loops::Values& values,
                                     int64_t longest_unrolled, const Machine& machine);
};

/// LLVM's time grows faster than a function's length.
inline constexpr int64_t kMostInstructions = 6000;

}  // namespace ramie::detail::cpu
