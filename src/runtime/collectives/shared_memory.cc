#include "runtime/collectives/processes.h"
#include "runtime/collectives/transport.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

constexpr size_t kPieceBytes = 64 << 10;  // A piece stays in the cache between its sum and its copies.

/// One member's share of a collective, which it does straight on the memory of the others.
struct Share {
  const std::vector<DeviceId>& device_ids;
  Barrier::Requests all;
  size_t member;
  const Request& own = *all[member];
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  void run() const {
    const size_t block = own.block_bytes;
    const size_t elements = block / itemsize(own.dtype);
    const auto boundary = [&](size_t i) { return elements * i / all.size() * itemsize(own.dtype); };
    switch (own.kind) {
      case Request::Kind::reduce:
        return reduce({boundary(member), boundary(member + 1) - boundary(member)}, boundary(member), true);
      case Request::Kind::reduce_scatter: return reduce({member * block, block}, 0, false);
      case Request::Kind::gather:
        for (size_t other = 0; other < all.size(); ++other) fetch(other, 0, {other * block, block});
        return;
      case Request::Kind::exchange:
        for (size_t other = 0; other < all.size(); ++other)
          fetch(other, all[other]->sends[member].offset, own.receives[other]);
    }
  }

  void fetch(size_t other, size_t offset, Extent place) const {
    std::copy_n(all[other]->source + offset, place.bytes, own.target + place.offset);
    note(other, member, place.bytes);
  }

  void reduce(Extent part, size_t place, bool for_all) const {
    for (size_t done = 0; done < part.bytes; done += kPieceBytes) {
      const size_t bytes = std::min(kPieceBytes, part.bytes - done);
      SmallVector<const std::byte*, 16> sources;
      for (const Request* other : all) sources.push_back(other->source + part.offset + done);
      combine_blocks(own, sources, own.target + place + done, bytes);
      for (const Request* other : all) {
        if (for_all && other != &own) std::copy_n(own.target + place + done, bytes, other->target + place + done);
      }
    }
    for (size_t other = 0; other < all.size(); ++other) {
      note(other, member, part.bytes);
      if (for_all) note(member, other, part.bytes);
    }
  }

  void note(size_t from, size_t to, size_t bytes) const {
    if (profiling() && from != to && bytes > 0)
      record_transfer({name_of(device_ids[from]), name_of(device_ids[to]), bytes, own.queue_id}, start);
  }
};

class SharedMemory final : public Transport {
 public:
  SharedMemory(std::vector<DeviceId> members, RankStatus& status)
      : members_(std::move(members)), barrier_(status, members_.size()) {}

  void run(size_t member, const Request& request) override {
    barrier_.arrive_and_run(member, request, [&](Barrier::Requests all) { Share{members_, all, member}.run(); });
  }

 private:
  std::vector<DeviceId> members_;
  Barrier barrier_;
};

}  // namespace

std::unique_ptr<Transport> shared_memory_transport(std::vector<DeviceId> members, RankStatus& status) {
  return std::make_unique<SharedMemory>(std::move(members), status);
}

}  // namespace ramie::detail
