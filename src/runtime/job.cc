#include "runtime/job.h"

#include "core/base/error.h"
#include "core/base/exit.h"
#include "runtime/recorder.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLeastQueuedCost = 1 << 22;  // About a millisecond.
constexpr int kMostQueued = 2;                 // A queued job keeps its arrays, so the host may not run far ahead,
constexpr int kMostQueuedOnBuffers = 256;      // unless there are none.
constexpr int kMostStarted = 16;  // A wait for a small job would take longer than the device needs for the next.
constexpr size_t kSmallJobBytes = 16 << 20;
constexpr size_t kScalarBytes = 8;
constexpr size_t kMostStagedBytes = 64 << 10;  // A driver takes so much of the host's memory without blocking.

using Addresses = SmallVector<void*, 16>;

std::mutex queueing_mutex;  // Also guards the storages' readers. Nothing waits for a buffer while it holds this.
thread_local bool is_within_job = false;

}  // namespace

WithinJob::WithinJob() : was_within_(std::exchange(is_within_job, true)) {}
WithinJob::~WithinJob() { is_within_job = was_within_; }

bool WithinJob::holds() { return is_within_job; }

Job::Pins Job::pin_inputs() const {
  Pins pins;
  for (const Storage* input : std::span(storages).first(inputs)) pins.emplace_back(*input);
  return pins;
}

bool Job::overwrites(const Storage& storage) const {
  return std::ranges::any_of(outputs(), [&](const Storage* output) { return output->memory_ == storage.memory_; });
}

void Job::for_each_earlier(FunctionRef<void(const EventPtr&, bool)> visit) const {
  for (size_t i = 0; i < storages.size(); ++i) {
    const Storage& storage = *storages[i];
    if (i < inputs ? !storage.ready() : storage.writer_ && !storage.writer_->done()) visit(storage.writer_, i < inputs);
    // The first test only saves time. Of what is merely read, other threads may be changing the readers.
    if (i < inputs && (storage.memory_.use_count() == 1 || !overwrites(storage))) continue;
    for (const auto& [queue, reader] : storage.readers_) {
      if (!reader->done()) visit(reader, false);
    }
  }
}

void Job::set_writer(const EventPtr& writer) const {
  for (Storage* output : outputs()) output->writer_ = writer;
}

bool Job::lock_if_free(Locks& locks) const {
  for (const Storage* storage : storages) {
    if (storage->is_buffer() && !locks.emplace_back(*storage->order_, std::try_to_lock)) return false;
  }
  bool is_free = true;
  for_each_earlier([&](const EventPtr& /*event*/, bool /*is_needed*/) { is_free = false; });
  return is_free;
}

Job::Locks Job::lock_buffers() const {
  Locks locks;
  for (size_t next = 0; next < storages.size();) {
    const Storage& storage = *storages[next++];
    if (!storage.is_buffer() || locks.emplace_back(*storage.order_, std::try_to_lock)) continue;
    locks = {};  // The job that has this one may run the user's code, which may want the others.
    const std::lock_guard released(*storage.order_);
    next = 0;
  }
  return locks;
}

Queue::Work Job::after_earlier() const {
  Queue::Work work;
  for_each_earlier(
      [&](const EventPtr& event, bool is_needed) { (is_needed ? work.inputs : work.after).push_back(event); });
  return work;
}

void Job::wait_for_earlier() const {
  const Queue::Work work = [&] {
    const Locks locks = lock_buffers();
    return after_earlier();
  }();
  for (const EventPtr& input : work.inputs) input->synchronize();
  for (const EventPtr& user : work.after) user->wait();
}

void Job::wait_for_readers(const Storage& storage) {
  std::unique_lock lock(queueing_mutex);
  const auto readers = storage.readers_;
  lock.unlock();
  for (const auto& [queue, reader] : readers) {
    if (!is_within_job && !reader->held()) reader->wait();
  }
}

void Job::share_readers(const Storage& storage, Storage& twin) {
  const std::lock_guard lock(queueing_mutex);
  twin.readers_ = storage.readers_;
}

bool Job::try_at_once(const Queue& queue, FunctionRef<Signature> kernel) const {
  if (!is_within_job && (starts_on || cost >= kLeastQueuedCost || queue.id() != 0 || !queue.idle())) return false;
  const Pins pins = pin_inputs();
  Locks locks;
  while (!lock_if_free(locks)) {
    if (!is_within_job) return false;
    locks = {};
    wait_for_earlier();
  }
  Addresses data;
  for (const Storage* storage : storages) data.push_back(storage->memory()->data());
  try {
    kernel(data.data(), queue.id());
  } catch (...) {
    const auto failed = std::make_shared<EventState>();  // A buffer may be half written.
    failed->complete(std::current_exception());
    if (!writes_last) set_writer(failed);
    throw;
  }
  if (!locks.empty()) set_writer(nullptr);
  return true;
}

void Job::make_room(Queue& queue) const {
  size_t kept = 0;
  for (const Storage* storage : storages)
    kept += storage->is_buffer() || storage->memory_->bytes() <= kScalarBytes ? 0 : storage->memory_->bytes();
  const bool may_start = starts_on && queue.all_started();
  const int most = kept == 0 ? kMostQueuedOnBuffers : may_start && kept <= kSmallJobBytes ? kMostStarted : kMostQueued;
  // Behind one job that is yet to start none can, so a host that must wait anyway waits for the last of those.
  if (queue.length() >= most) queue.drain(starts_on && !may_start ? 0 : may_start ? most / 2 : most - 1);
}

void Job::start(Queue::Work& work, int queue_id) const {
  try {
    for (const EventPtr& earlier : concat(work.inputs, work.after)) starts_on->order_after(*earlier->fence, queue_id);
    work.run();
    work.fence = starts_on->fence(queue_id);
    work.run = [fence = work.fence, holds_memory = std::move(work.run)] { fence->wait(); };
  } catch (...) {
    work.run = [failure = std::current_exception(), holds_memory = std::move(work.run), backend = starts_on, queue_id] {
      backend->wait(Backend::Awaited::everything, queue_id);
      std::rethrow_exception(failure);
    };
  }
}

void Job::enqueue(Queue& queue, std::function<Signature> kernel) const {
  const Pins pins = pin_inputs();
  std::vector<std::shared_ptr<Lease>> held;
  for (const Storage* storage : storages) held.push_back(storage->memory());
  make_room(queue);

  Locks locks = lock_buffers();
  std::unique_lock lock(queueing_mutex);
  Queue::Work work = after_earlier();
  const bool is_held = queue.held() || std::ranges::any_of(work.inputs, &EventState::held) ||
                       std::ranges::any_of(work.after, &EventState::held);
  const bool waits = !is_held && (has_effects || is_exiting() || std::ranges::any_of(held, &Lease::borrowed));
  for (std::shared_ptr<Lease>& memory : held) {
    if (!waits && memory->borrowed()) memory = memory->owned_copy();
  }
  work.has_effects = has_effects;
  work.is_watched = waits || !has_effects || !outputs().empty();
  work.run = [kernel = std::move(kernel), held = std::move(held), id = queue.id(), name = Scope::current_name(),
              where = Scope::current_location()] {
    const Scope scope(name, where);
    Addresses data;
    for (const std::shared_ptr<Lease>& memory : held) data.push_back(memory->data());
    kernel(data.data(), id);
  };

  const auto has_begun = [](const EventPtr& event) { return event->fence && (!event->done() || event->succeeded()); };
  if (starts_on && queue.all_started() && std::ranges::all_of(concat(work.inputs, work.after), has_begun)) {
    start(work, queue.id());
  } else if (starts_on) {
    work.run = [run = std::move(work.run), backend = starts_on, id = queue.id()] { run_to_end(*backend, id, run); };
  }

  const EventPtr done = queue.submit(std::move(work));
  if (has_started) *has_started = true;
  for (Storage* output : outputs()) {
    const auto as_before_if_it_failed = [done, before = output->writer_] {
      if (before && !done->succeeded()) before->synchronize();
    };
    output->writer_ =
        waits && writes_last && output->is_buffer() ? queue.submit({.run = as_before_if_it_failed}) : done;
  }

  for (Storage* input : std::span(storages).first(inputs)) {
    Storage::Reader* own = std::ranges::find(input->readers_, &queue, &Storage::Reader::queue);
    (own == input->readers_.end() ? input->readers_.emplace_back() : *own) = {&queue, done};
  }
  locks = {};
  lock.unlock();
  if (waits) done->synchronize();
}

Backend* backend_with_fences(DeviceState& device) {
  return device.backend().has_fences() && !profiling() ? &device.backend() : nullptr;
}

void copy(Storage& source, Storage& target) {
  const size_t bytes = target.memory()->bytes();
  DeviceState& from = source.device();
  DeviceState& to = target.device();
  const auto by = [&](auto* way) {
    return [way, bytes, &from, &to](void* const* data, int queue_id) {
      way({from, data[0]}, {to, data[1]}, bytes, queue_id);
    };
  };
  Job job{{&source, &target}, 1, static_cast<int64_t>(bytes / 4)};
  if (&from == &to || (!from.is_accelerator() && bytes <= kMostStagedBytes)) job.starts_on = backend_with_fences(to);
  Queue& queue = to.queue();
  if (!job.try_at_once(queue, by(copy_now))) job.enqueue(queue, by(job.starts_on ? start_copy : copy_now));
}

}  // namespace ramie::detail
