#pragma once

#include <array>
#include <string>

#include "runtime/backend.h"
#include "runtime/memory.h"
#include "runtime/queue.h"

namespace ramie::detail {

/// A place where arrays live and work runs.
class DeviceState {
 public:
  DeviceState(Backend& backend, int id) : backend_(backend), id_(id), pool_(backend, MemoryKind::device) {}

  Backend& backend() const { return backend_; }
  int id() const { return id_; }
  std::string name() const { return backend_.kind() + (":" + std::to_string(id_)); }
  MemoryPool& pool() { return pool_; }
  Queue& queue(int id = current_queue_id()) { return queues_.at(id); }

 private:
  Backend& backend_;
  int id_;
  MemoryPool pool_;
  std::array<Queue, kQueueCount> queues_{Queue(0), Queue(1)};
};

}  // namespace ramie::detail
