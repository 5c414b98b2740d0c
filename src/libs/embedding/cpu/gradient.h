#pragma once

#include "libs/embedding/cpu/buckets.h"
#include "libs/embedding/tables/gradient.h"
#include "libs/embedding/tables/id_map.h"

namespace ramie::detail::cpu {

/// One id of a bag.
struct Use {
  std::uint32_t row;
  float factor;
  const float* cotangent;
};

/// Some of the rows of a block, with all their uses.
struct RowGroup {
  size_t table, block;
  std::span<Use> uses;              ///< By row, and within a row in the order of the terms.
  std::span<std::uint32_t> starts;  ///< Of each distinct row among the uses, and then their end.

  size_t rows() const { return starts.size() - 1; }
  size_t row(size_t i) const { return uses[starts[i]].row; }
  /// The gradient of its i-th row.
  void merge(size_t i, float* sums, int64_t columns) const {
    const Use* own = uses.data() + starts[i];
    sum_rows(
        starts[i + 1] - starts[i],
        [&](size_t k, bool /*is_first*/) { return Term<float>{own[k].cotangent, own[k].factor}; }, sums, columns);
  }
};

/// A gradient with the uses of each row brought together. Blocks with the same uses are grouped alike on any device.
class MergedGradient {
 public:
  /// Fills in the rows of a block's distinct ids, which are sorted by their sets.
  using FindRows = FunctionRef<void(size_t table, size_t block, std::span<IdUses>)>;

  /// Only of the tables that are `wanted`. The ids of an id map that get no row are left out.
  MergedGradient(const SparseGradient& gradient, const TablesData& tables, DeviceState& place,
                 FunctionRef<bool(size_t)> wanted, FindRows find_rows);

  /// By table and block.
  const std::vector<RowGroup>& groups() const { return groups_; }
  /// Calls `f(i)` for the position of each, on the threads.
  void for_each_group(const auto& f) const { for_each_index(groups_.size(), 64 * use_count_, f); }

 private:
  size_t use_count_ = 0;
  Scratch<Use> uses_;
  Scratch<std::uint32_t> starts_;
  std::vector<RowGroup> groups_;
};

}  // namespace ramie::detail::cpu
