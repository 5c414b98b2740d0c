#pragma once

#include "compiler/schedule/scheduler.h"
#include "runtime/machine.h"

namespace ramie::detail {

/// What a program is compiled for. Beside an accelerator the machine is its host, and runs the host regions.
struct Target : Machine {
  explicit Target(Machine machine, const Accelerator* beside = nullptr)
      : Machine(std::move(machine)), accelerator(beside) {}

  const Accelerator* accelerator;
  bool has_libraries = true;  ///< Otherwise all that can be generated is, even where a library is faster.
  /// Of the largest value in a tile of rows. Several fit in a core's own cache, but a tile must be worth its set-up.
  int64_t block_bytes = std::max<int64_t>(l2_bytes / 16, 64 << 10);
};

}  // namespace ramie::detail
