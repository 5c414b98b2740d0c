#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace ramie::detail {

/// A moment that completes once, well or with a failure.
class Event {
 public:
  void complete(std::exception_ptr failure = nullptr);
  bool done() const { return done_.load(std::memory_order_acquire); }
  bool succeeded() const { return done() && !failure_; }
  /// Blocks until it completes.
  void wait() const;
  /// As `wait`, and then rethrows the failure, if there was one.
  void synchronize() const;

 private:
  std::atomic<bool> done_ = false;
  std::exception_ptr failure_;
  mutable std::mutex mutex_;
  mutable std::condition_variable completed_;
};

using EventPtr = std::shared_ptr<Event>;

/// Runs work in order on a thread of its own. A failure goes into the work's event, and the queue goes on.
class Queue {
 public:
  struct Work {
    std::vector<EventPtr> inputs;  ///< Awaited; if one failed, the work fails with it and does not run.
    std::vector<EventPtr> after;   ///< Only awaited.
    std::function<void()> run;
  };

  explicit Queue(int id);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  int id() const { return id_; }
  bool idle() const { return pending_.load(std::memory_order_acquire) == 0; }

  /// Returns the event that completes when the work has run and has let go of all that it holds.
  EventPtr submit(Work work);

  /// Blocks until at most `count` pieces of work are left, or the queue is itself waiting for an event, which the
  /// caller may be the one to complete.
  void drain(int count = 0);
  static void drain_all();

 private:
  static void prepare_for_fork();
  bool is_down_to(int count) const { return pending_ <= count || (blocked_on_ && !blocked_on_->done()); }
  void serve();
  void await(const Event& event);

  int id_;
  std::atomic<int> pending_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Work, EventPtr>> waiting_;
  const Event* blocked_on_ = nullptr;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace ramie::detail
