#include "core/base/device_threads.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "core/base/interrupt.h"
#include "core/base/settings.h"
#include "core/base/shape.h"
#include "core/base/spin.h"
#include "core/base/thread_pool.h"

namespace ramie::detail {
namespace {

/// What one task runs on. It is never destroyed, and its thread lasts until the process ends.
class DeviceThread {
 public:
  struct Task {
    const FunctionRef<void(int64_t)>* function;
    int64_t index, threads;
  };

  void run(Task task) {
    share_.run(task.threads, [&] { (*task.function)(task.index); });
  }

  void spawn() {
    if (!has_thread_) std::thread(&DeviceThread::serve, this).detach();
    has_thread_ = true;
  }
  void start(Task task) {
    task_ = task;
    set_busy(true);
  }
  void finish() const { wait_while(true); }

 private:
  void set_busy(int busy) {
    busy_ = busy;
    busy_.notify_all();
  }
  void wait_while(int busy) const {
    if (!spin_until([&] { return busy_ != busy; }, true)) busy_.wait(busy);
  }

  [[noreturn]] void serve() {
    for (ignore_interrupts();; set_busy(false)) {
      wait_while(false);
      run(task_);
    }
  }

  ThreadShare share_;
  Task task_{};
  std::atomic<int> busy_ = false;
  bool has_thread_ = false;
};

struct IdleThreads {
  std::mutex mutex;
  std::vector<DeviceThread*> threads;
};

/// Threads on loan. They go back in task, so that a device gets the same thread, and its warm cache, at the next step.
class DeviceThreads {
 public:
  explicit DeviceThreads(int64_t count) {
    const std::lock_guard lock(idle().mutex);
    std::vector<DeviceThread*>& spare = idle().threads;
    while (std::ssize(spare) < count) spare.insert(spare.begin(), new DeviceThread);
    threads_ = {spare.end() - count, spare.end()};
    spare.resize(spare.size() - count);
  }
  ~DeviceThreads() {
    const std::lock_guard lock(idle().mutex);
    idle().threads.insert(idle().threads.end(), threads_.begin(), threads_.end());
  }

  DeviceThread& operator[](int64_t i) const { return *threads_.end()[-1 - i]; }

 private:
  static IdleThreads& idle() {
    // A forked child has none of the threads.
    static IdleThreads* all = (pthread_atfork(nullptr, nullptr, [] { all = new IdleThreads; }), new IdleThreads);
    return *all;
  }

  SmallVector<DeviceThread*, 8> threads_;
};

}  // namespace

int64_t threads_for_each(int64_t count) { return std::max<int64_t>(settings().threads / count, 1); }

void run_together(int64_t count, FunctionRef<void(int64_t)> task) {
  const DeviceThreads pool(count);
  const int64_t threads = threads_for_each(count);
  for (int64_t i = 1; i < count; ++i) pool[i].spawn();  // It can fail, so no task has started yet.
  for (int64_t i = 1; i < count; ++i) pool[i].start({&task, i, threads});
  pool[0].run({&task, 0, threads});
  for (int64_t i = 1; i < count; ++i) pool[i].finish();
}

}  // namespace ramie::detail
