#pragma once

#include "libs/embedding/tables/all_to_all.h"

namespace ramie::detail {

/// What a handle to a gradient points to: the terms for one device's blocks.
///
/// Inside shard_map each device has a gradient of its own, though its terms have gone to their owners. So a term says
/// what each sender's ids count for in each device's gradient, and a sum over devices only adds those factors.
struct SparseGradient final : Referent {
  struct Scaled {
    std::shared_ptr<const void> received;  ///< The ids and their cotangents, as the back end keeps them.
    std::uint64_t serial;                  ///< The same on all devices.
    std::vector<float> factors;            ///< By device and then by sender.
  };
  std::vector<Scaled> terms;

  /// Of one lookup. All devices call it.
  static Handle of(std::shared_ptr<const void> received, const TablesData& tables, const TableCall& call);
  /// Throws unless it is to a gradient.
  static const SparseGradient& behind(Handle handle);
  /// Also throws, on all devices, unless they have the same gradient and the same word.
  static const SparseGradient& shared(Handle handle, const TablesData& tables, const TableCall& call,
                                      std::uint64_t word = 0);
};

void table_combine(const OnTables& how, const Tensors& tensors, const TableCall& call);
void table_sum(const OnTables& how, const Tensors& tensors, const TableCall& call);

}  // namespace ramie::detail
