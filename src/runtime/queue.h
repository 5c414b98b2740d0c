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

class EventState;
class Fence;
using EventPtr = std::shared_ptr<EventState>;

/// A moment that completes once, well or with a failure.
class EventState {
 public:
  /// A gate is completed by the user, so the library never waits on its own account for what is behind one.
  enum Kind : bool { work, gate };
  explicit EventState(Kind kind = work) : kind_(kind) {}

  /// Only the first call counts.
  void complete(std::exception_ptr failure = nullptr);
  bool done() const { return done_.load(std::memory_order_acquire); }
  bool succeeded() const { return done() && !failure_; }
  /// Blocks until it completes.
  void wait() const;
  /// As `wait`, and then rethrows the failure, if there was one.
  void synchronize() const;

  /// Notes, before the event is shared, that it comes after another.
  void follow(const EventPtr& earlier);
  /// Whether it comes after a gate that is still closed.
  bool held() const;

  bool has_effects = false;            ///< Of its work.
  std::shared_ptr<const Fence> fence;  ///< Likewise.

 private:
  Kind kind_;
  std::vector<EventPtr> gates_;
  std::atomic<bool> done_ = false;
  std::exception_ptr failure_;
  mutable std::mutex mutex_;
  mutable std::condition_variable completed_;
};

/// Runs work in order on a thread of its own. A failure goes into the work's event, and the queue goes on.
class Queue {
 public:
  struct Work {
    std::vector<EventPtr> inputs;  ///< Awaited; if one failed, the work fails with it and does not run.
    std::vector<EventPtr> after;   ///< Only awaited.
    std::function<void()> run;
    bool is_watched = true;  ///< If nobody will look at its event, a failure goes to the next `mark`.
    bool has_effects = false;
    std::shared_ptr<const Fence> fence = {};  ///< If it has been started already, and `run` only waits for its end.
  };

  explicit Queue(int id);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  int id() const { return id_; }
  bool idle() const { return pending_.load(std::memory_order_acquire) == 0; }

  /// Returns the event that completes when the work has run and has let go of all that it holds.
  EventPtr submit(Work work);

  /// An event that completes when the work before it has.
  EventPtr mark();
  /// Whether work submitted now would come after a closed gate.
  bool held();
  /// Whether all its work has been started on the device.
  bool all_started();
  int length() const { return pending_; }

  /// Blocks until at most `count` pieces of work are left, or all that is left is held.
  void drain(int count = 0);
  void wait_for_effects();
  static void for_each(const std::function<void(Queue&)>& visit);

 private:
  static void prepare_for_fork();
  bool is_down_to(int count) const { return pending_ <= count || waiting_.front().second->held(); }
  void serve();

  int id_;
  std::atomic<int> pending_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Work, EventPtr>> waiting_;  ///< The first is running.
  std::exception_ptr unwatched_failure_;
  bool closing_ = false;
  std::thread thread_;
};

inline constexpr int kQueueCount = 2;

/// The queue that this thread's work goes to, on whichever device.
int current_queue_id();
/// Returns the one before. Throws for an unknown id.
int exchange_queue_id(int id);

}  // namespace ramie::detail
