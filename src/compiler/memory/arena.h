#pragma once

#include "runtime/executable.h"

namespace ramie::detail {

/// The memory that a value needs. Only equal ones can be shared.
struct Footprint {
  size_t bytes = 0;
  MemoryKind memory = MemoryKind::device;

  friend bool operator==(Footprint, Footprint) = default;
};

/// That, and the tasks from the one that writes it to the last that reads it.
struct Lifetime : Footprint {
  int64_t first = -1;
  int64_t last = -1;
};

constexpr size_t aligned(size_t bytes) { return (bytes + 63) / 64 * 64; }

/// Places the buffers of one kind of memory so that those alive together do not overlap. Returns the arena's size.
size_t pack_arena(const std::vector<Lifetime>& buffers, MemoryKind memory, std::vector<Plan::Temporary>& placed);

}  // namespace ramie::detail
