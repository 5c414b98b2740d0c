#pragma once

#include "runtime/collectives/barrier.h"
#include "runtime/collectives/network.h"
#include "runtime/device.h"

namespace ramie::detail {

/// One member's part in a collective.
struct Request {
  enum class Kind : unsigned char {
    reduce,          ///< A block from each, combined for all.
    reduce_scatter,  ///< A block from each for each, summed.
    gather,          ///< A block from each, to all.
    exchange,        ///< An extent from each to each. The two sides agree on its size.
  };

  Kind kind;
  const std::byte* source;
  std::byte* target;
  size_t block_bytes = 0;
  DType dtype = uint8;
  Primitive combiner = Primitive::add;
  std::vector<Extent> sends = {}, receives = {};

  std::uint64_t tag = 0;  ///< Equal for all who mean the same collective.
  DeviceState* device = nullptr;
  int queue_id = 0;
};

/// Carries the collectives of one group of devices, during one call. Each member calls it from a thread of its own.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void run(size_t member, const Request& request) = 0;
  /// One of this process's members will make no more requests, so those of any other must fail rather than wait.
  virtual void close() {}
};

/// For members that are all in this process.
std::unique_ptr<Transport> shared_memory_transport(std::vector<DeviceId> members, RankStatus& status);
/// For accelerators, which are all in this process.
std::unique_ptr<Transport> accelerator_transport(std::vector<DeviceId> members, RankStatus& status);
/// The link is that of the members' processes.
std::unique_ptr<Transport> network_transport(const std::vector<DeviceId>& members, RankStatus& status,
                                             ProcessGroup& link);
std::vector<int> processes_of(const std::vector<DeviceId>& members);

/// Combines so many bytes from each source, in order, so that the result is the same wherever it is computed. Only the
/// first may be the target.
void combine_blocks(const Request& how, std::span<const std::byte* const> sources, std::byte* target, size_t bytes);

}  // namespace ramie::detail
