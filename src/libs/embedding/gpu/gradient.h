#pragma once

#include "libs/embedding/gpu/work.h"
#include "libs/embedding/tables/gradient.h"

namespace ramie::detail::gpu {

/// A gradient with the uses of each table sorted by row, alike on every device. A row's sum is at its first use.
class MergedGradient {
 public:
  /// Only of the tables that are `wanted`.
  MergedGradient(const SparseGradient& gradient, const TablesData& tables, TableWork& work,
                 FunctionRef<bool(size_t)> wanted);

  struct Rows {
    OwnBlock own;
    size_t table;
    int64_t uses;
    int64_t first_use;    ///< Among those of all the wanted tables, whichever device has them.
    Arguments arguments;  ///< For `kAtFirstUse`, with `sums`, which has the block's columns for each use.
  };
  /// Leaves a kernel unless the use `at` is the first of a `row` in the block.
  static constexpr const char* kAtFirstUse = R"(const ulong row = (uint)keys[order[at]] - (ulong)first_row;
if (row >= rows || (at > 0 && keys[order[at - 1]] == keys[order[at]])) return;
)";

  std::vector<Rows> blocks;
  int64_t uses = 0;
  Scratch keys, order;
};

}  // namespace ramie::detail::gpu
