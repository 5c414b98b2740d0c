#include "core/base/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <system_error>
#include <thread>

#include "core/base/interrupt.h"
#include "core/base/settings.h"
#include "core/base/shape.h"
#include "core/base/spin.h"

namespace ramie::detail {
namespace {

constexpr double kLeastPieceCost = 1 << 16;  // Some ten microseconds: with less, handing it over costs more.
constexpr int64_t kPiecesPerThread = 4;      // Spare pieces let the others cover for a thread that lost its core.

thread_local bool is_in_task = false;

struct OwnThreads {
  ThreadPool* pool = nullptr;
  int64_t count = 0;
};
thread_local OwnThreads own_threads;

}  // namespace

/// Runs one job at a time. Each thread starts on its own share of the tasks, so that successive kernels find their
/// rows in the same core's cache, and then helps with the shares of the others.
class ThreadPool {
 public:
  bool try_run(int64_t count, FunctionRef<void(int64_t)> task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    threads_ = std::min<int64_t>(wanted_ = available_threads(), count);
    while (std::ssize(shares_) < threads_) threads_ = add_thread() ? threads_ : std::ssize(shares_);
    for (int64_t i = 0; i < threads_; ++i) {
      shares_[i].next = count * i / threads_;
      shares_[i].end = count * (i + 1) / threads_;
    }
    task_ = &task;
    open_ = true;
    ++generation_;
    generation_.notify_all();

    work(0);
    open_ = false;
    while (!spin_until([&] { return helpers_ == 0; })) std::this_thread::yield();

    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    failed_ = false;
    busy_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  /// False if the system allows no more.
  bool add_thread() try {
    const int64_t id = std::ssize(shares_);
    if (id > 0) std::thread([this, id, seen = generation_.load()] { serve(id, seen); }).detach();
    shares_.emplace_back();
    return true;
  } catch (const std::system_error&) {
    return false;
  }

  [[noreturn]] void serve(int64_t id, int seen) {
    ignore_interrupts();
    is_in_task = true;
    for (bool needed = true;;) {
      if (!needed || !spin_until([&] { return generation_ != seen; })) generation_.wait(seen);
      seen = generation_;
      // The caller closes the job and then waits for the helpers, so one that finds it open may use it.
      ++helpers_;
      needed = id < wanted_;
      if (open_ && id < threads_) work(id);
      --helpers_;
    }
  }

  void work(int64_t id) {
    try {
      for (int64_t turn = 0; turn < threads_; ++turn) {
        Share& share = shares_[(id + turn) % threads_];
        for (int64_t i = share.next++; i < share.end && !failed_; i = share.next++) (*task_)(i);
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  std::atomic<bool> busy_ = false;
  std::atomic<bool> open_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<int> generation_ = 0;
  std::atomic<int> helpers_ = 0;
  std::atomic<int64_t> wanted_ = 0;
  int64_t threads_ = 0;
  std::deque<Share> shares_;
  const FunctionRef<void(int64_t)>* task_ = nullptr;
  std::exception_ptr failure_;
};

int64_t available_threads() { return own_threads.pool ? own_threads.count : settings().threads.load(); }

ThreadShare::ThreadShare() : pool_(new ThreadPool) {}

void ThreadShare::run(int64_t threads, FunctionRef<void()> work) {
  const struct Entered {
    OwnThreads before;
    ~Entered() { own_threads = before; }
  } entered{std::exchange(own_threads, {pool_, threads})};
  work();
}

void parallel_tasks(int64_t count, FunctionRef<void(int64_t)> task) {
  // Never destroyed: its threads run until the process ends. A forked child has none of them, and gets a new pool.
  static ThreadPool* pool = (pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; }), new ThreadPool);
  const struct Entered {
    bool was_in_task;
    ~Entered() { is_in_task = was_in_task; }
  } entered{std::exchange(is_in_task, is_in_task || count > 1)};
  if (count > 1 && available_threads() > 1 && (own_threads.pool ? own_threads.pool : pool)->try_run(count, task))
    return;
  for (int64_t i = 0; i < count; ++i) task(i);
}

bool pays_to_share(int64_t count, int64_t cost) {
  return count > 1 && static_cast<double>(count) * static_cast<double>(cost) >= 2 * kLeastPieceCost;
}

int64_t piece_count(int64_t count, int64_t cost) {
  if (!pays_to_share(count, cost)) return 1;
  const double affordable = static_cast<double>(count) * static_cast<double>(cost) / kLeastPieceCost;
  const int64_t threads = available_threads();
  if (threads == 1 || is_in_task) return 1;
  return static_cast<int64_t>(std::min(affordable, static_cast<double>(std::min(count, threads * kPiecesPerThread))));
}

}  // namespace ramie::detail
