#include "runtime/device.h"

#include "base/error.h"
#include "base/recycle.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLeastQueuedCost = 1 << 22;  // About a millisecond.
constexpr int kMostQueued = 2;                 // Each queued job holds its outputs, so the host may not run far ahead.

std::mutex readers_mutex;

}  // namespace

StoragePtr Storage::allocate(DeviceState& device, size_t bytes) {
  return make_recycled<Storage>(device, make_recycled<Lease>(device.pool(), bytes));
}

const std::shared_ptr<Lease>& Storage::memory() const {
  if (donated_at_)
    fail("this array was donated at {}, and is gone; use the result of that call", to_string(*donated_at_));
  return memory_;
}

const std::byte* Storage::read() const {
  const std::byte* data = memory()->data();
  if (writer_) writer_->synchronize();
  return data;
}

void Storage::end_loan() {
  if (!memory_ || !memory_->borrowed()) return;
  const auto copy = std::make_shared<std::vector<std::byte>>(memory_->data(), memory_->data() + memory_->bytes());
  memory_ = std::make_shared<Lease>(copy->data(), copy->size(), copy);
}

StoragePtr Storage::sharing_memory() const {
  auto other = make_recycled<Storage>(device_, memory());
  other->committed = committed;
  other->writer_ = writer_;
  other->exported_ = exported_.load();
  other->end_loan();
  return other;
}

StoragePtr Storage::twin() {
  mark_exported();
  return sharing_memory();
}

StoragePtr Storage::donate(SourceLocation where) {
  StoragePtr heir = sharing_memory();
  heir->last_reader_ = last_reader_;
  if (!exported_) memory_.reset();
  donated_at_ = where;
  return heir;
}

bool Job::overwrites(const Storage& input) const {
  return std::any_of(storages.begin() + inputs, storages.end(),
                     [&](const Storage* output) { return output->memory_ == input.memory_; });
}

bool Job::runs_at_once(const Queue& queue) const {
  if (cost >= kLeastQueuedCost || queue.id() != 0 || !queue.idle()) return false;
  return std::all_of(storages.begin(), storages.begin() + inputs, [&](const Storage* input) {
    // Memory has other owners while queued work reads it, and when it is about to be overwritten.
    const long owners = input->memory().use_count();
    return input->ready() && (owners == 1 || (owners == 2 && overwrites(*input)) || !overwrites(*input));
  });
}

Job::Pointers Job::pointers() const {
  Pointers data;
  for (const Storage* storage : storages) data.push_back(storage->memory()->data());
  return data;
}

void Job::enqueue(Queue& queue, Kernel kernel) const {
  queue.drain(kMostQueued - 1);
  std::vector<std::shared_ptr<Lease>> held;
  for (const Storage* storage : storages) held.push_back(storage->memory());
  const bool must_wait = has_effects || std::ranges::any_of(held, &Lease::borrowed);

  Queue::Work work;
  work.run = [kernel = std::move(kernel), held = std::move(held), data = pointers(), id = queue.id(),
              name = Scope::current_name(), where = Scope::current_location()] {
    const Scope scope(name, where);
    kernel(data.data(), id);
  };
  std::unique_lock lock(readers_mutex);
  for (const Storage* input : std::span(storages).first(inputs)) {
    if (!input->ready()) work.inputs.push_back(input->writer_);
    for (const EventPtr& reader : input->last_reader_) {
      if (reader && !reader->done() && overwrites(*input)) work.after.push_back(reader);
    }
  }
  const EventPtr done = queue.submit(std::move(work));
  for (size_t i = 0; i < storages.size(); ++i) {
    if (i >= inputs)
      storages[i]->writer_ = done;
    else if (&storages[i]->device_.queue(queue.id()) == &queue)
      storages[i]->last_reader_[queue.id()] = done;
  }
  lock.unlock();
  if (must_wait) done->synchronize();
}

}  // namespace ramie::detail
