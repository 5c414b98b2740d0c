#pragma once

#include <map>
#include <set>

#include "compiler/loops/loop_ir.h"
#include "plugins/gpu/gpu.h"

namespace ramie::detail::gpu {

using loops::Access, loops::Block, loops::Box, loops::Branch, loops::Levels, loops::Loop, loops::Nest;
using loops::Statement, loops::StatementPtr, loops::Values, loops::Walk;

/// How a group computes a tile of a product. A thread has 4 by 4 of the results, for one slice of each stretch of the
/// sum.
struct Tile {
  static constexpr int64_t kSide = 4;
  int64_t rows, columns, slices, depth;
};

/// A product's loops by what they move: both factors, the first, the second, or only the sum.
struct ProductLoops {
  explicit ProductLoops(const Kernel& kernel);

  Shape batch, rows, columns, inner;
  std::array<Mask, 2> factors;  ///< The instructions of each.
};

/// Statements that depend on each other, in one launch.
///
/// Groups cannot wait for each other. So the items of every leaf are cut into the same number of `rows`, such that no
/// row needs another's results, and each group takes some rows through all the levels, loops included. That one rule
/// makes a softmax a kernel, puts the axis of a vmap across the groups, and runs a loop over small values in one group.
///
/// Alternatively a group has a `tile` of the first statement, and the others only go on with each of its results.
struct Chain {
  /// Where a group has its own copy of a value.
  struct Shared {
    size_t offset;
    size_t row_bytes;  ///< Zero if it has all the rows.
  };

  Block statements;
  Levels levels = {};
  int64_t threads = 0;
  int64_t groups = 0;
  int64_t rows = 1;
  int64_t rows_per_group = 1;
  std::optional<Tile> tile = {};

  /// Small values, such as a loop's counter, that each group computes for itself.
  std::set<Var> replicated = {};
  std::map<Var, Shared> shared = {};
  std::set<Var> global = {};  ///< Those in the device's memory. Some are shared too.
  size_t shared_bytes = 0;    ///< The first are scratch for reductions, a word for each thread.

  double time = 0;  ///< In cycles, roughly.

  bool is_replicated(const Statement& leaf) const { return replicated.contains(leaf.accesses.back().value); }
  /// The most that one group has.
  int64_t items_of(const Statement& leaf) const {
    return is_replicated(leaf) ? leaf.items : leaf.items / rows * rows_per_group;
  }
};

/// How a group's threads go through a leaf.
struct Spread {
  Spread(const Statement& leaf, int64_t items, int64_t threads);

  int64_t lanes = 1;          ///< The threads that share the turns of an item.
  bool are_adjacent = false;  ///< Those are neighbours. Otherwise neighbours have neighbouring items.
  int64_t passes;             ///< Of the group over the items.
  int64_t turns;              ///< Of a thread in a pass.
  int64_t busy;               ///< The threads that have any work, in whole warps.
};

/// Whether the loop, or one within it, could outlast a user's patience.
bool may_not_end(const Statement& statement);

}  // namespace ramie::detail::gpu
