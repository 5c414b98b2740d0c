#pragma once

#include <optional>

#include "compiler/loops/kernel.h"
#include "runtime/machine.h"

namespace ramie::detail::cpu {

/// How a kernel's loops run on a processor. The outer ones are flattened into tasks for the threads; a task runs the
/// inner ones, of which one goes a vector at a time.
struct LoopNest {
  Shape outer;
  Shape inner;  ///< The vector loop is the first if it is kept, and the last if it is reduced or scattered.
  int64_t vector_loop = -1;
  int lanes = 1;
  /// An outer loop whose turns share loads. A task takes `rows` of them together, or in the last tiles one fewer.
  int64_t tile_loop = -1;
  int rows = 1;
  /// Whether all the tiles use one vector's worth of what they share, while it is in cache, before the next.
  bool tiles_first = false;
  int64_t unroll = 1;             ///< Of the last inner loop, unless that is the vector loop. It divides the extent.
  int64_t chunks = 1;             ///< A long vector loop that is kept is shared among this many tasks,
  int64_t vectors_per_chunk = 0;  ///< with this many whole vectors in each.
  /// Whether the results would leave the caches before they are read, so that fetching their lines is a waste.
  bool streams = false;
  int64_t tasks = 1;
  int64_t task_cost = 1;

  int64_t turns(const Kernel& kernel, int64_t loop) const {
    return ceil_div(kernel.extents[loop], loop == tile_loop ? rows : 1);
  }
};

LoopNest choose_loop_nest(const Kernel& kernel, const Machine& machine);

/// Roughly the instructions that a nest takes, as loops and fully unrolled.
int64_t looped_size(const Kernel& kernel, const LoopNest& nest, const Machine& machine);
int64_t unrolled_size(const Kernel& kernel);

/// Whether a nest within a loop has no loops of its own, so that its values can stay in registers. One that fills
/// vectors along a loop of more than `longest` turns keeps them.
bool is_unrolled(const Kernel& kernel, int64_t longest, const Machine& machine);

inline constexpr int64_t kMostUnrolledTurns = 512;

}  // namespace ramie::detail::cpu
