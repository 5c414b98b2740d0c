#pragma once

#include <array>
#include <memory>
#include <string>

#include "runtime/backend.h"
#include "runtime/memory.h"
#include "runtime/queue.h"

namespace ramie::detail {

/// A place where arrays live and work runs: a device, or the host beside one.
class DeviceState {
 public:
  DeviceState(Backend& backend, int id, Backend& host_backend)
      : backend_(backend), id_(id), pool_(backend, MemoryKind::device), host_(new DeviceState(host_backend, *this)) {}

  Backend& backend() const { return backend_; }
  bool is_accelerator() const { return backend_.is_accelerator; }
  int id() const { return id_; }
  std::string name() const { return owner_->backend_.kind() + (":" + std::to_string(id_)); }
  MemoryKind memory() const { return host_ ? MemoryKind::device : MemoryKind::host; }
  /// The device, or its host, from either.
  DeviceState& place(MemoryKind memory) const { return memory == MemoryKind::host ? *owner_->host_ : *owner_; }

  MemoryPool& pool() { return pool_; }
  Queue& queue(int id = current_queue_id()) { return queues_.at(id); }
  /// For the copies that overlap with a compiled call. No user's work goes to it.
  Queue& transfer_queue() { return queues_.back(); }

 private:
  DeviceState(Backend& backend, DeviceState& owner)
      : backend_(backend),
        id_(owner.id_),
        pool_(owner.backend_.host_allocator() ? *owner.backend_.host_allocator() : backend, MemoryKind::host),
        owner_(&owner) {}

  Backend& backend_;
  int id_;
  MemoryPool pool_;
  DeviceState* owner_ = this;
  std::unique_ptr<DeviceState> host_;
  std::array<Queue, kQueueCount + 1> queues_{Queue(0), Queue(1), Queue(2)};
};

}  // namespace ramie::detail
