#pragma once

#include <memory>
#include <utility>

#include "runtime/device.h"

namespace ramie::detail {

class Storage;
struct PackedForm;
using StoragePtr = std::shared_ptr<Storage>;

/// The elements of an array or a buffer on one device. Arrays share the storage; queued work shares only its memory, so
/// that a storage with one owner is one that no other array can see.
class Storage {
 public:
  Storage(DeviceState& device, std::shared_ptr<Lease> memory) : device_(device), memory_(std::move(memory)) {}
  static StoragePtr allocate(DeviceState& device, size_t bytes);
  /// Zeros, which jobs may write again and again.
  static StoragePtr allocate_buffer(DeviceState& device, size_t bytes);

  DeviceState& device() const { return device_; }
  bool is_buffer() const { return order_ != nullptr; }
  /// Throws if the storage was donated.
  const std::shared_ptr<Lease>& memory() const;
  /// Waits for the work that writes an array's elements, and rethrows its failure.
  void wait() const;
  /// Then gives them. Those of an accelerator are a copy, which lasts as long as the storage.
  const std::byte* read() const;
  /// Waits for a buffer, which nothing writes while the result is held.
  std::unique_lock<std::recursive_mutex> settle() const;
  bool ready() const { return !writer_ || writer_->succeeded(); }

  /// A hash of the elements, by which processes find out whether they hold the same.
  std::uint64_t digest() const;

  /// Notes that the user holds a pointer to the elements, which must therefore never be overwritten.
  void mark_exported() { exported_ = true; }
  bool reusable() const { return memory_->writable() && !exported_ && !is_buffer(); }
  /// Ends this storage for all its arrays, and hands the memory to a new one. Using the old is an error naming `where`.
  StoragePtr donate(SourceLocation where);

  bool is_donated() const { return state_ != State::live; }
  /// Undoes the donation, before the heir has been used.
  void revive(const Storage& heir);

  /// While it lives, a donation by another thread leaves the memory as it is. Throws if one came first.
  class Pin {
   public:
    explicit Pin(const Storage& storage);
    Pin(Pin&& other) noexcept : storage_(std::exchange(other.storage_, nullptr)) {}
    Pin& operator=(Pin&& other) noexcept { return std::swap(storage_, other.storage_), *this; }
    Pin() = default;
    ~Pin() {
      if (storage_) --storage_->pins_;
    }

   private:
    const Storage* storage_ = nullptr;
  };

  /// Another storage with the same elements, which can be donated without ending this one. Neither is overwritten.
  StoragePtr twin();
  /// Replaces borrowed memory by a copy of it.
  void end_loan();

  /// The user chose the device, for this array or for one that it was computed from. Other arrays follow such a one.
  bool committed = false;
  /// The layouts that compiled programs have made of the elements, and roughly how often one was wanted.
  std::shared_ptr<const PackedForm> packed;
  std::atomic<unsigned> packed_uses = 0;

 private:
  friend struct Job;
  struct Reader {
    const Queue* queue;
    EventPtr done;
  };

  enum class State : unsigned char { live, being_donated, donated };

  [[noreturn]] void fail_donated() const;
  StoragePtr sharing_memory() const;

  DeviceState& device_;
  std::shared_ptr<Lease> memory_;
  mutable std::unique_ptr<Lease> host_copy_;
  EventPtr writer_;
  SmallVector<Reader, 1> readers_;  ///< The last on each queue.
  /// A buffer's, held while work on it is queued or runs on the caller's thread.
  std::unique_ptr<std::recursive_mutex> order_;
  mutable std::atomic<std::uint64_t> digest_ = 0;
  std::atomic<bool> exported_ = false;
  mutable std::atomic<int> pins_ = 0;
  std::atomic<State> state_ = State::live;
  SourceLocation donated_at_;
};

}  // namespace ramie::detail
