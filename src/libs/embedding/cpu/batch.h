#pragma once

#include "libs/embedding/cpu/rows.h"
#include "libs/embedding/tables/operation.h"

namespace ramie::detail::cpu {

/// The ids of one feature that are in one block of rows, in their bags. Empty bags are left out.
struct Route {
  size_t feature;
  int64_t row_block;
  std::uint32_t id_count = 0, bag_count = 0;
  std::uint32_t* rows;       ///< Within the block.
  std::uint32_t* positions;  ///< Of the ids in the batch, unless they are together from `first_position`.
  std::uint32_t* ends;       ///< Of the bags among the ids.
  std::uint32_t* bags;       ///< Their rows in the result. Without pooling, each id is a bag.
  int64_t first_position;

  int64_t position(size_t i) const { return positions ? positions[i] : first_position + static_cast<int64_t>(i); }
};

/// One device's batch, checked and sorted by where its ids go.
class RoutedBatch {
 public:
  /// `tensors` begin with the ids, the offsets and the weights.
  RoutedBatch(const OnTables& how, const Tensor* tensors, DeviceState& place);

  const TablesData& tables() const { return *how_.tables; }
  int64_t samples() const { return samples_; }
  const int64_t* ids() const { return ids_; }
  /// Null if there are none.
  const float* weights() const { return weights_; }
  /// For each feature, those that have any ids.
  const std::vector<std::vector<Route>>& routes() const { return routes_; }

 private:
  void route(size_t feature, DeviceState& place);
  /// The row of each id, or its home in an id map. Returns whether all have one.
  bool find_rows(size_t feature, std::span<const int64_t> ids, std::uint32_t* rows) const;

  const OnTables& how_;
  const int64_t* ids_;
  const int64_t* offsets_;
  const float* weights_;
  int64_t samples_;
  std::vector<Scratch<std::uint32_t>> memory_;
  std::vector<std::vector<Route>> routes_;
};

}  // namespace ramie::detail::cpu
