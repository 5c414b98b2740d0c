#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "ramie/detail/function_ref.h"
#include "runtime/backend.h"
#include "runtime/memory.h"
#include "runtime/queue.h"

namespace ramie::detail {

/// A place where arrays live and work runs.
class DeviceState {
 public:
  static constexpr int kQueueCount = 2;

  DeviceState(Backend& backend, int id) : backend_(backend), id_(id), pool_(backend, MemoryKind::device) {}

  Backend& backend() const { return backend_; }
  int id() const { return id_; }
  std::string name() const { return backend_.kind() + (":" + std::to_string(id_)); }
  MemoryPool& pool() { return pool_; }
  Queue& queue(int id = 0) { return queues_.at(id); }

 private:
  Backend& backend_;
  int id_;
  MemoryPool pool_;
  std::array<Queue, kQueueCount> queues_{Queue(0), Queue(1)};
};

/// The elements of an array on one device. Arrays share the storage; queued work shares only its memory, so that a
/// storage with one owner is one that no other array can see.
class Storage {
 public:
  Storage(DeviceState& device, std::shared_ptr<Lease> memory) : device_(device), memory_(std::move(memory)) {}
  static std::shared_ptr<Storage> allocate(DeviceState& device, size_t bytes);

  DeviceState& device() const { return device_; }
  /// Throws if the storage was donated.
  const std::shared_ptr<Lease>& memory() const;
  /// Waits for the work that writes the elements, and rethrows its failure.
  const std::byte* read() const;
  bool ready() const { return !writer_ || writer_->succeeded(); }

  /// Notes that the user holds a pointer to the elements, which must therefore never be overwritten.
  void mark_exported() { exported_ = true; }
  bool reusable() const { return memory_->writable() && !exported_; }
  /// Ends this storage for all its arrays, and hands the memory to a new one. Using the old is an error naming `where`.
  std::shared_ptr<Storage> donate(SourceLocation where);

  /// Another storage with the same elements, which can be donated without ending this one. Neither is overwritten.
  std::shared_ptr<Storage> twin();
  /// Replaces borrowed memory by a copy of it.
  void end_loan();

  /// The user chose the device, for this array or for one that it was computed from. Other arrays follow such a one.
  bool committed = false;

 private:
  friend struct Job;
  std::shared_ptr<Storage> sharing_memory() const;

  DeviceState& device_;
  std::shared_ptr<Lease> memory_;
  EventPtr writer_;
  std::array<EventPtr, DeviceState::kQueueCount> last_reader_;
  std::atomic<bool> exported_ = false;
  std::optional<SourceLocation> donated_at_;
};

using StoragePtr = std::shared_ptr<Storage>;

/// Work on a device with the storage that it reads and writes: the one place where work is ordered.
struct Job {
  using Pointers = SmallVector<void*, 16>;
  using Kernel = std::function<void(void* const* data, int queue_id)>;

  SmallVector<Storage*, 16> storages;  ///< The inputs and then the outputs, which may share memory with an input.
  size_t inputs = 0;
  int64_t cost = 0;
  bool has_effects = false;

  /// Whether to skip the queue: for small work whose inputs are ready, waking a thread costs more than the work.
  bool runs_at_once(const Queue& queue) const;
  Pointers pointers() const;
  /// Queues `kernel`, which gets `pointers()`. Waits for it if it has effects or reads borrowed memory.
  void enqueue(Queue& queue, Kernel kernel) const;

 private:
  /// Whether the output shares memory with the input.
  bool overwrites(const Storage& input) const;
};

}  // namespace ramie::detail
