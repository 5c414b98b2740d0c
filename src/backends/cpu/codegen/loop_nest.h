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
  int64_t tile_loop =
      -1;              ///< An outer loop whose turns share loads. A task takes `rows` of them together, and the last
  int rows = 1;        ///< tile overlaps the one before it.
  int64_t chunks = 1;  ///< A long vector loop that is kept is shared among this many tasks,
  int64_t vectors_per_chunk = 0;  ///< with this many whole vectors in each.
  int64_t tasks = 1;
  int64_t task_cost = 1;

  int64_t turns(const Kernel& kernel, int64_t loop) const {
    return ceil_div(kernel.extents[loop], loop == tile_loop ? rows : 1);
  }
};

LoopNest choose_loop_nest(const Kernel& kernel, int vector_bytes);

}  // namespace ramie::detail::cpu
