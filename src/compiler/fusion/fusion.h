#pragma once

#include "compiler/fusion/task.h"

namespace ramie::detail {

struct FusionLimits {
  size_t most_buffers = SIZE_MAX;  ///< Of a kernel.
  /// Values up to this size will be in registers, where storing them costs nothing. So none is computed twice.
  int64_t largest_unfused = 0;
  /// A scatter with more indices than these is left a node. The second is for sums of float32.
  int64_t most_picks = INT64_MAX, most_summed_picks = INT64_MAX;

  bool takes(const Program& program, const Node& scatter) const;
};

/// Cuts a simplified program into tasks. Elementwise work, views, pads and gathers go into the loops of whatever
/// uses them, reductions, running totals and scatters included; a value is stored only if a library needs it or
/// repeating it would cost more.
///
///   e = exp x; s = reduce e; y = e / broadcast(s)
///
/// becomes one kernel that stores e while it adds it up, and one that divides.
Schedule fuse(const Program& program, const FusionLimits& limits);

}  // namespace ramie::detail
