#pragma once

#include "ramie/detail/function_ref.h"
#include "runtime/storage.h"

namespace ramie::detail {

/// Work on a device with the storage that it reads and writes: the one place where work is ordered.
struct Job {
  /// Gets the address of each storage.
  using Signature = void(void* const* data, int queue_id);

  /// The inputs, and then the outputs. An output is new, or a buffer, and may share its memory with an input.
  SmallVector<Storage*, 16> storages;
  size_t inputs = 0;
  int64_t cost = 0;
  bool has_effects = false;
  /// If it fails it has written no buffer, so a failure that the caller sees leaves them as they were.
  bool writes_last = false;
  /// Set once the kernel may have begun. A failure before that leaves every input as it was.
  bool* has_started = nullptr;
  /// If there is one, a queued kernel only starts its work there. So it can be called at once, if all that it comes
  /// after has been started too, and the device then runs one job after another with no wait for the host.
  Backend* starts_on = nullptr;

  /// Runs `kernel`, which sets `has_started` itself, on this thread if it is small and need wait for nothing: waking a
  /// thread would cost more.
  bool try_at_once(const Queue& queue, FunctionRef<Signature> kernel) const;
  /// Waits for the kernel if it has effects or reads borrowed memory, unless a gate holds it back.
  void enqueue(Queue& queue, std::function<Signature> kernel) const;

  /// For what is about to change outside the storage, as a resource does. It does not wait for work behind a gate.
  static void wait_for_readers(const Storage& storage);
  /// So that such a change through a new twin waits for them too.
  static void share_readers(const Storage& storage, Storage& twin);

 private:
  using Locks = SmallVector<std::unique_lock<std::recursive_mutex>, 8>;

  using Pins = SmallVector<Storage::Pin, 32>;

  Pins pin_inputs() const;
  std::span<Storage* const> outputs() const { return std::span(storages).subspan(inputs); }
  bool overwrites(const Storage& storage) const;
  /// Calls `visit(event, is_needed)` for the unfinished or failed work that makes an input, and for the unfinished work
  /// that uses what is about to be overwritten.
  void for_each_earlier(FunctionRef<void(const EventPtr&, bool)> visit) const;
  /// Work that has those events, and nothing to run yet.
  Queue::Work after_earlier() const;
  void wait_for_earlier() const;
  /// Waits until the queue is short enough for it.
  void make_room(Queue& queue) const;
  /// Runs the work as far as its fence.
  void start(Queue::Work& work, int queue_id) const;
  Locks lock_buffers() const;
  /// Whether it got the buffers' locks without blocking, and there is no such work.
  bool lock_if_free(Locks& locks) const;
  void set_writer(const EventPtr& writer) const;
};

/// For `starts_on`: the device's back end, if it has fences and no profile needs each launch's end.
Backend* backend_with_fences(DeviceState& device);

/// Copies on the target's device, in the current queue.
void copy(Storage& source, Storage& target);

/// While it lives, this thread's jobs run on it at once. It is for the user's code inside a job, whose own work would
/// otherwise wait in the queue behind that job.
class WithinJob {
 public:
  WithinJob();
  ~WithinJob();
  WithinJob(const WithinJob&) = delete;
  WithinJob& operator=(const WithinJob&) = delete;

  static bool holds();

 private:
  bool was_within_;
};

}  // namespace ramie::detail
