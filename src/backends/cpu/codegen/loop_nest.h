#pragma once

#include <optional>

#include "compiler/kernel.h"

namespace ramie::detail::cpu {

/// How a kernel's loops run on a processor. The outer ones are flattened into tasks for the threads; a task runs the
/// inner ones, of which one goes a vector at a time.
struct LoopNest {
  Shape outer;
  Shape inner;  ///< The vector loop is the first if it is kept, and the last if it is reduced.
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

LoopNest choose_loop_nest(const Kernel& kernel, int vector_bytes);

/// The widest row of a tile: six of them fill the registers.
constexpr int64_t tile_bytes(int64_t vector_bytes) { return vector_bytes * (vector_bytes == 64 ? 4 : 2); }

}  // namespace ramie::detail::cpu
