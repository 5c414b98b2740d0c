#pragma once

#include "compiler/schedule/scheduler.h"
#include "runtime/machine.h"

namespace ramie::detail {

/// What a program is compiled for. Beside an accelerator the machine is its host, and runs the host regions.
struct Target : Machine {
  explicit Target(Machine machine, const Accelerator* beside = nullptr)
      : Machine(std::move(machine)), accelerator(beside) {}

  const Accelerator* accelerator;
  int64_t block_bytes = l2_bytes / 16;  ///< Of the largest value in a tile of rows: several fit in a core's own cache.
};

}  // namespace ramie::detail
