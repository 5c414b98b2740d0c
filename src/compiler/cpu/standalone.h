#pragma once

#include "compiler/lowering.h"

namespace ramie::detail::cpu {

/// Compiled programs as one object file, in which generated code takes the runtime's place.
struct Standalone {
  /// What a call returns. Failed checks come after these.
  enum Status : unsigned char { done, wrong_processor, null_pointer, wrong_weights };

  /// Its plan's inputs are the constants, and then the caller's.
  struct Entry {
    std::string name;
    std::string parallel_name;  ///< Empty if it has no such form.
    const Lowered* program;
    std::vector<size_t> constants;
    std::map<const Step*, int> checks;  ///< Their statuses.
  };

  /// Embedded, or else at that offset in the file of weights.
  struct Constant {
    std::string_view bytes;
    size_t offset = 0;
  };

  std::vector<Entry> entries;
  std::vector<Constant> constants;
  std::string weights_header;  ///< How that file begins, if there is one.
  std::string error_name;
  std::vector<std::string> messages;  ///< For each status.
};

/// Where things are in the caller's workspace, once its start is aligned.
struct WorkspaceLayout {
  explicit WorkspaceLayout(const Plan& plan) {
    const auto take = [&](size_t size) {
      return std::exchange(bytes, bytes + (size + kAlignment - 1) / kAlignment * kAlignment);
    };
    take(plan.arena_bytes);
    host_arena = take(plan.host_arena_bytes);
    for (const size_t size : tail(plan.argument_bytes, plan.inputs)) spares.push_back(take(size));
    bytes += kAlignment;
  }

  static constexpr size_t kAlignment = 64;
  size_t bytes = 0, host_arena = 0;
  std::vector<size_t> spares;  ///< For each output, in case it is where an input is.
};

}  // namespace ramie::detail::cpu
