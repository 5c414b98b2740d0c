#pragma once

#include <optional>
#include <vector>

#include "compiler/loops/kernel.h"
#include "runtime/executable.h"

namespace ramie::detail {

struct Code;
using CodePtr = std::shared_ptr<const Code>;

/// One step of a program that has been cut up, before its values have places in memory.
struct Task {
  std::optional<Kernel> kernel = {};   ///< Its buffers are `reads` and then `writes`.
  std::vector<CodePtr> launches = {};  ///< What a scheduler has made of kernels. Each takes the same buffers.
  const Node* node = nullptr;          ///< Otherwise, what a library kernel or the runtime does. With neither, a copy.
  std::vector<Step::Library::View> views = {};

  Vars reads = {};
  Vars writes = {};
  /// Pairs of a value read and a value written that may have the same memory.
  std::vector<std::pair<Var, Var>> in_place = {};
  std::vector<Primitive> ops = {};
  SourceLocation where = {nullptr, 0};

  /// The kernel updates its one result, which starts as a copy of the last of `reads`. That is no buffer of its own.
  bool updates = false;
  std::vector<size_t> offsets = {};         ///< As in `Step`.
  std::optional<size_t> copied_bytes = {};  ///< If a copy is of a part.

  /// A reduction over devices may go on in the background, until a task that only waits.
  enum class Timing : unsigned char { in_turn, background, wait };
  Timing timing = Timing::in_turn;
};

/// Adds what a node and its sub-programs do to the names that a profile shows, in the user's terms.
void note_op(const Node& node, std::vector<Primitive>& ops);

/// A program's tasks in order, and the stored value that holds each of its outputs.
struct Schedule {
  std::vector<Task> tasks;
  Vars outputs;
};

}  // namespace ramie::detail
