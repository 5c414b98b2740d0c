#pragma once

#include <optional>

#include "ir/program.h"

namespace ramie::detail {

/// A scan or a while_loop over small values, to be compiled whole, with its carries in registers. Its buffers are its
/// operands and then its results. A large value may only be indexed, or scanned by an inner loop.
struct Routine {
  Operation loop;
  size_t constants;
  /// The carries that are only changed by scatters. Those stay in their result's buffer, and start out there.
  Mask in_memory;
  int64_t step_cost;

  /// Empty if the loop is better run as kernels.
  static std::optional<Routine> of(const Node& node);
  std::string to_string() const;
};

/// The most elements of a value that a routine holds in registers.
inline constexpr int64_t kMostInRegisters = 512;

}  // namespace ramie::detail
