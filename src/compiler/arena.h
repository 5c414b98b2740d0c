#pragma once

#include "runtime/executable.h"

namespace ramie::detail {

/// A value's size, and the tasks from the one that writes it to the last that reads it.
struct Lifetime {
  size_t bytes = 0;
  int64_t first = -1;
  int64_t last = -1;
};

/// Offsets in one arena such that buffers that are alive together do not overlap. Returns the arena's size.
size_t pack_arena(const std::vector<Lifetime>& buffers, std::vector<Plan::Temporary>& placed);

}  // namespace ramie::detail
