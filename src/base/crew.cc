#include "base/crew.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "base/interrupt.h"
#include "base/settings.h"
#include "base/shape.h"
#include "base/spin.h"
#include "base/thread_pool.h"

namespace ramie::detail {
namespace {

/// What one task runs on. It is never destroyed, and its thread lasts until the process ends.
class Hand {
 public:
  struct Order {
    const FunctionRef<void(int64_t)>* task;
    int64_t index, threads;
  };

  void run(Order order) {
    share_.run(order.threads, [&] { (*order.task)(order.index); });
  }

  void hire_thread() {
    if (!has_thread_) std::thread(&Hand::serve, this).detach();
    has_thread_ = true;
  }
  void start(Order order) {
    order_ = order;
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
      run(order_);
    }
  }

  ThreadShare share_;
  Order order_{};
  std::atomic<int> busy_ = false;
  bool has_thread_ = false;
};

struct IdleHands {
  std::mutex mutex;
  std::vector<Hand*> hands;
};

/// Hands on loan. They go back in order, so that a device gets the same thread, and its warm cache, at the next step.
class Crew {
 public:
  explicit Crew(int64_t count) {
    const std::lock_guard lock(idle().mutex);
    std::vector<Hand*>& spare = idle().hands;
    while (std::ssize(spare) < count) spare.insert(spare.begin(), new Hand);
    hands_ = {spare.end() - count, spare.end()};
    spare.resize(spare.size() - count);
  }
  ~Crew() {
    const std::lock_guard lock(idle().mutex);
    idle().hands.insert(idle().hands.end(), hands_.begin(), hands_.end());
  }

  Hand& operator[](int64_t i) const { return *hands_.end()[-1 - i]; }

 private:
  static IdleHands& idle() {
    // A forked child has none of the threads.
    static IdleHands* all = (pthread_atfork(nullptr, nullptr, [] { all = new IdleHands; }), new IdleHands);
    return *all;
  }

  SmallVector<Hand*, 8> hands_;
};

}  // namespace

int64_t threads_for_each(int64_t count) { return std::max<int64_t>(settings().threads / count, 1); }

void run_together(int64_t count, FunctionRef<void(int64_t)> task) {
  const Crew crew(count);
  const int64_t threads = threads_for_each(count);
  for (int64_t i = 1; i < count; ++i) crew[i].hire_thread();  // It can fail, so no task has started yet.
  for (int64_t i = 1; i < count; ++i) crew[i].start({&task, i, threads});
  crew[0].run({&task, 0, threads});
  for (int64_t i = 1; i < count; ++i) crew[i].finish();
}

}  // namespace ramie::detail
