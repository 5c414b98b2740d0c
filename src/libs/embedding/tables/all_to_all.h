#pragma once

#include "libs/embedding/tables/call.h"
#include "libs/embedding/tables/type.h"

namespace ramie::detail {

/// Bytes for each device of the tables' mesh, or from each.
class AllToAllBuffer {
 public:
  AllToAllBuffer(const TableCall& call, std::span<const size_t> bytes);

  std::byte* of(int64_t device) const { return starts_[device]; }
  size_t bytes_of(int64_t device) const { return extents_[device].bytes; }

  /// What the devices have for this one, which knows the sizes. Its own buffer does not travel.
  AllToAllBuffer exchange(const TableCall& call, std::vector<size_t> bytes) const;
  /// The same, after the sizes.
  AllToAllBuffer exchange(const TableCall& call) const;

 private:
  std::vector<std::shared_ptr<Lease>> memory_;
  std::vector<Extent> extents_;
  std::vector<std::byte*> starts_;
};

/// The word of each device.
std::vector<std::uint64_t> gather_words(const TableCall& call, int64_t devices, std::uint64_t own);

/// Replaces the floats by their sums over the devices.
void sum_over_devices(const TableCall& call, const TablesData& tables, const Tensor& x);

}  // namespace ramie::detail
