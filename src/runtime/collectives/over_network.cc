#include "core/base/error.h"
#include "runtime/collectives/processes.h"
#include "runtime/collectives/timeout.h"
#include "runtime/collectives/transport.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

using Requests = Barrier::Requests;

constexpr std::uint64_t kClosing = 0;

/// A process's members wait at a barrier, and the first of them does the collective for all, among the processes.
///
/// A collective of MPI cannot be left, so the processes first compare what they are about to do, when nothing more can
/// fail. Each ends by offering `kClosing`. After a difference, the link is silent for the rest of the call.
class OverNetwork final : public Transport {
 public:
  OverNetwork(const std::vector<DeviceId>& members, RankStatus& status, ProcessGroup& link)
      : barrier_(status, std::ranges::count(members, process_index(), &DeviceId::process)), link_(link) {
    for (const int process : processes_of(members)) {
      if (process == process_index()) first_own_ = order_.size();
      counts_.push_back(0);
      for (size_t member = 0; member < members.size(); ++member) {
        if (members[member].process == process) order_.push_back(member), ++counts_.back();
      }
    }
    name_ = name_of(members[order_[first_own_]]);
  }

  ~OverNetwork() override {
    close();
    const CollectiveTimeout patience;
    if (closing_) closing_->first_difference();
  }

  void run(size_t member, const Request& request) override {
    const size_t among_own = std::ranges::find(order_, member) - order_.begin() - first_own_;
    barrier_.arrive_and_run(among_own, request, [&](Requests own) {
      if (among_own > 0 || (request.block_bytes == 0 && request.kind != Request::Kind::exchange)) return;
      switch (request.kind) {
        case Request::Kind::reduce: return reduce(own);
        case Request::Kind::reduce_scatter: return reduce_scatter(own);
        case Request::Kind::gather: return gather(own);
        case Request::Kind::exchange: return exchange(own);
      }
    });
  }

  void close() override {
    if (!is_silent_.exchange(true)) closing_.emplace(link_, Digests{kClosing});
  }

 private:
  static Lease staging(const Request& request, size_t bytes) { return {request.device->pool(), bytes}; }

  static void require_countable(size_t count) {
    if (count > kMostInMessage) fail("MPI cannot count to {}; do this collective in parts of under 2 GiB", count);
  }

  /// The profile shows the bytes that this process hands over.
  void communicate(const Request& request, size_t bytes, FunctionRef<void()> call) {
    const CollectiveTimeout patience;
    if (Comparison(link_, {request.tag | 1}).first_difference()) {
      is_silent_ = true;
      barrier_.status().fail(std::make_exception_ptr(divergence()), true);
      throw divergence();
    }
    const auto start = std::chrono::steady_clock::now();
    call();
    if (profiling()) record_transfer({name_, "network", bytes, request.queue_id}, start);
  }

  static void combine_own(Requests own, size_t offset, std::byte* target) {
    SmallVector<const std::byte*, 16> sources;
    for (const Request* request : own) sources.push_back(request->source + offset);
    combine_blocks(*own[0], sources, target, own[0]->block_bytes);
  }

  void reduce(Requests own) {
    const Request& first = *own[0];
    const size_t block = first.block_bytes;
    // MPI's maximum drops NaN, and its narrow sums may saturate.
    if (first.combiner == Primitive::add && itemsize(first.dtype) >= 4) {
      if (own.size() > 1) combine_own(own, 0, first.target);
      communicate(first, block, [&] {
        link_.sum(own.size() > 1 ? first.target : first.source, first.target, block / itemsize(first.dtype),
                  first.dtype);
      });
    } else {
      require_countable(block);
      const Lease all = staging(first, counts_.size() * block);
      SmallVector<const std::byte*, 16> parts;
      for (size_t start = 0; const int count : counts_) {
        if (std::exchange(start, start + count) == first_own_) combine_own(own, 0, all.data() + parts.size() * block);
        parts.push_back(all.data() + parts.size() * block);
      }
      communicate(first, block, [&] { link_.gather(all.data(), block, std::vector(counts_.size(), 1)); });
      combine_blocks(first, parts, first.target, block);
    }
    for (const Request* other : own.subspan(1)) std::copy_n(first.target, block, other->target);
  }

  void reduce_scatter(Requests own) {
    const Request& first = *own[0];
    const size_t block = first.block_bytes;
    require_countable(order_.size() * block / itemsize(first.dtype));
    const Lease terms = staging(first, order_.size() * block);
    const Lease sums = staging(first, own.size() * block);
    for (size_t i = 0; i < order_.size(); ++i) combine_own(own, order_[i] * block, terms.data() + i * block);
    std::vector<int> counts = counts_;
    for (int& count : counts) count *= static_cast<int>(block / itemsize(first.dtype));
    communicate(first, terms.bytes(), [&] { link_.sum_and_scatter(terms.data(), sums.data(), counts, first.dtype); });
    for (size_t i = 0; i < own.size(); ++i) std::copy_n(sums.data() + i * block, block, own[i]->target);
  }

  void gather(Requests own) {
    const size_t block = own[0]->block_bytes;
    require_countable(block);
    const Lease all = staging(*own[0], order_.size() * block);
    for (size_t i = 0; i < own.size(); ++i) std::copy_n(own[i]->source, block, all.data() + (first_own_ + i) * block);
    communicate(*own[0], own.size() * block, [&] { link_.gather(all.data(), block, counts_); });
    for (const Request* request : own) {
      for (size_t i = 0; i < order_.size(); ++i)
        std::copy_n(all.data() + i * block, block, request->target + order_[i] * block);
    }
  }

  /// Calls `visit(request, extent, offset)` for what is sent or received, in the order in which it is packed: by the
  /// other process, the sender, and the receiver. Returns where each process's part is.
  std::vector<Extent> packed(Requests own, bool sends, FunctionRef<void(const Request&, Extent, size_t)> visit) const {
    std::vector<Extent> parts;
    for (size_t start = 0, offset = 0; const size_t count : counts_) {
      parts.push_back({offset});
      for (size_t pair = 0; pair < count * own.size(); ++pair) {
        const Request& request = *own[sends ? pair / count : pair % own.size()];
        const size_t other = order_[start + (sends ? pair % count : pair / own.size())];
        const Extent extent = (sends ? request.sends : request.receives)[other];
        visit(request, extent, std::exchange(offset, offset + extent.bytes));
      }
      parts.back().bytes = offset - parts.back().offset;
      start += count;
    }
    return parts;
  }

  void exchange(Requests own) {
    const auto nothing = [](const Request& /*request*/, Extent /*extent*/, size_t /*offset*/) {};
    const auto room_for = [&](const std::vector<Extent>& parts) {
      require_countable(parts.back().offset + parts.back().bytes);
      return staging(*own[0], parts.back().offset + parts.back().bytes);
    };
    const std::vector<Extent> sends = packed(own, true, nothing);
    const std::vector<Extent> receives = packed(own, false, nothing);
    const Lease outgoing = room_for(sends);
    const Lease incoming = room_for(receives);
    packed(own, true, [&](const Request& request, Extent extent, size_t offset) {
      std::copy_n(request.source + extent.offset, extent.bytes, outgoing.data() + offset);
    });
    communicate(*own[0], outgoing.bytes(), [&] { link_.exchange(outgoing.data(), sends, incoming.data(), receives); });
    packed(own, false, [&](const Request& request, Extent extent, size_t offset) {
      std::copy_n(incoming.data() + offset, extent.bytes, request.target + extent.offset);
    });
  }

  Barrier barrier_;
  ProcessGroup& link_;
  std::vector<size_t> order_;  ///< The members, by process.
  std::vector<int> counts_;    ///< How many each process has.
  size_t first_own_ = 0;       ///< In that order.
  std::string name_;
  std::atomic<bool> is_silent_ = false;
  std::optional<Comparison> closing_;
};

}  // namespace

std::unique_ptr<Transport> network_transport(const std::vector<DeviceId>& members, RankStatus& status,
                                             ProcessGroup& link) {
  return std::make_unique<OverNetwork>(members, status, link);
}

}  // namespace ramie::detail
