#include "runtime/storage.h"

#include "core/base/error.h"
#include "core/base/recycle.h"
#include "runtime/collectives/processes.h"
#include "runtime/job.h"
#include "runtime/transfer.h"

namespace ramie::detail {

StoragePtr Storage::allocate(DeviceState& device, size_t bytes) {
  return make_recycled<Storage>(device, make_recycled<Lease>(device.pool(), bytes));
}

StoragePtr Storage::allocate_buffer(DeviceState& device, size_t bytes) {
  StoragePtr buffer = allocate(device, bytes);
  device.backend().clear(buffer->memory_->data(), bytes, device.transfer_queue().id());
  device.backend().wait(Backend::Awaited::everything, device.transfer_queue().id());
  buffer->order_ = std::make_unique<std::recursive_mutex>();
  buffer->committed = true;
  return buffer;
}

void Storage::fail_donated() const {
  while (state_ == State::being_donated) std::this_thread::yield();
  fail("this array was donated at {}, and is gone; use the result of that call", to_string(donated_at_));
}

const std::shared_ptr<Lease>& Storage::memory() const {
  if (is_donated()) fail_donated();
  return memory_;
}

Storage::Pin::Pin(const Storage& storage) : storage_(&storage) {
  ++storage.pins_;
  if (!storage.is_donated()) return;
  --storage.pins_;
  storage.fail_donated();
}

void Storage::wait() const {
  memory();
  if (writer_) writer_->synchronize();
}

const std::byte* Storage::read() const {
  wait();
  if (!device_.is_accelerator()) return memory_->data();
  static std::mutex copying;
  const std::lock_guard lock(copying);
  if (!host_copy_ || is_buffer()) {
    auto copy = std::make_unique<Lease>(device_.place(MemoryKind::host).pool(), memory_->bytes());
    download(device_, copy->data(), memory_->data(), memory_->bytes(), device_.transfer_queue().id());
    host_copy_ = std::move(copy);
  }
  return host_copy_->data();
}

std::unique_lock<std::recursive_mutex> Storage::settle() const {
  std::unique_lock lock(*order_);
  while (writer_ && !writer_->done()) {
    const EventPtr writer = writer_;
    lock.unlock();
    writer->wait();
    lock.lock();
  }
  wait();
  return lock;
}

std::uint64_t Storage::digest() const {
  const auto settled = is_buffer() ? settle() : std::unique_lock<std::recursive_mutex>();
  if (digest_ == 0 || is_buffer()) digest_ = digest_of({reinterpret_cast<const char*>(read()), memory()->bytes()});
  return digest_;
}

void Storage::end_loan() {
  if (memory_ && memory_->borrowed()) memory_ = memory_->owned_copy();
}

StoragePtr Storage::sharing_memory() const {
  auto other = make_recycled<Storage>(device_, memory_);
  other->committed = committed;
  other->writer_ = writer_;
  other->exported_ = exported_.load();
  other->end_loan();
  return other;
}

StoragePtr Storage::twin() {
  const Pin pin(*this);
  mark_exported();
  StoragePtr other = sharing_memory();
  Job::share_readers(*this, *other);
  return other;
}

StoragePtr Storage::donate(SourceLocation where) {
  if (State live = State::live; !state_.compare_exchange_strong(live, State::being_donated)) fail_donated();
  donated_at_ = where;
  state_ = State::donated;
  if (pins_ > 0) mark_exported();  // Another thread is reading it.
  StoragePtr heir = sharing_memory();
  Job::share_readers(*this, *heir);
  if (!exported_) memory_.reset();
  return heir;
}

void Storage::revive(const Storage& heir) {
  if (!memory_) memory_ = heir.memory_;
  state_ = State::live;
}

}  // namespace ramie::detail
