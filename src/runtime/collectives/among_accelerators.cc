#include "runtime/collectives/transport.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

/// What their back end cannot carry goes through the host.
class AmongAccelerators final : public Transport {
 public:
  AmongAccelerators(std::vector<DeviceId> members, RankStatus& status)
      : count_(members.size()), barrier_(status, count_), hosts_(shared_memory_transport(std::move(members), status)) {}

  void run(size_t member, const Request& request) override {
    Backend& backend = request.device->backend();
    if (!request.device->is_accelerator()) return hosts_->run(member, request);
    if (count_ == 1) {
      const Extent from = sent_by(request)[0], to = received_by(request)[0];
      return backend.copy(request.target + to.offset, request.source + from.offset, to.bytes, request.queue_id);
    }
    if (!backend.can_carry(request)) return through_the_host(member, request);
    // One thread starts it for all, and only once all have come, so that no device waits for one that has failed.
    backend.wait(Backend::Awaited::transfers, request.queue_id);
    barrier_.arrive_and_run(member, request, [&](Barrier::Requests all) { member == 0 ? backend.carry(all) : void(); });
  }

 private:
  std::vector<Extent> sent_by(const Request& request) const {
    if (request.kind == Request::Kind::exchange) return request.sends;
    return {{0, request.block_bytes * (request.kind == Request::Kind::reduce_scatter ? count_ : 1)}};
  }
  std::vector<Extent> received_by(const Request& request) const {
    if (request.kind == Request::Kind::exchange) return request.receives;
    return {{0, request.block_bytes * (request.kind == Request::Kind::gather ? count_ : 1)}};
  }
  static size_t end_of(const std::vector<Extent>& extents) {
    size_t end = 0;
    for (const auto [offset, bytes] : extents) end = std::max(end, offset + bytes);
    return end;
  }

  void through_the_host(size_t member, const Request& request) {
    DeviceState &device = *request.device, &host = device.place(MemoryKind::host);
    const Lease source(host.pool(), end_of(sent_by(request))), target(host.pool(), end_of(received_by(request)));
    download(device, source.data(), request.source, source.bytes(), request.queue_id);
    Request staged = request;
    std::tie(staged.source, staged.target, staged.device) = std::tuple{source.data(), target.data(), &host};
    hosts_->run(member, staged);
    for (const auto [offset, bytes] : received_by(request))
      copy_now({host, target.data() + offset}, {device, request.target + offset}, bytes, request.queue_id);
  }

  size_t count_;
  Barrier barrier_;
  std::unique_ptr<Transport> hosts_;
};

}  // namespace

std::unique_ptr<Transport> accelerator_transport(std::vector<DeviceId> members, RankStatus& status) {
  return std::make_unique<AmongAccelerators>(std::move(members), status);
}

}  // namespace ramie::detail
