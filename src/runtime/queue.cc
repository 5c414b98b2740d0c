#include "runtime/queue.h"

#include <pthread.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "ramie/detail/interop.h"

namespace ramie::detail {
namespace {

struct AllQueues {
  std::mutex mutex;
  std::vector<Queue*> queues;
};

AllQueues& all_queues() {
  static auto* const instance = new AllQueues;  // Never destroyed, like the devices that own the queues.
  return *instance;
}

thread_local int chosen_queue = 0;

}  // namespace

void wait_for_effects() { Queue::for_each(&Queue::wait_for_effects); }

int current_queue_id() { return chosen_queue; }

int exchange_queue_id(int id) {
  if (id < 0 || id >= kQueueCount) fail("there is no queue {}: a device has queues 0 to {}", id, kQueueCount - 1);
  return std::exchange(chosen_queue, id);
}

void EventState::complete(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (done()) return;
  failure_ = std::move(failure);
  done_.store(true, std::memory_order_release);
  completed_.notify_all();
}

void EventState::wait() const {
  if (done()) return;
  std::unique_lock lock(mutex_);
  wait_interruptibly(completed_, lock, [&] { return done(); });
}

void EventState::synchronize() const {
  wait();
  if (failure_) std::rethrow_exception(failure_);
}

void EventState::follow(const EventPtr& earlier) {
  for (const EventPtr& closed :
       earlier->kind_ == gate ? std::span(&earlier, 1) : std::span(std::as_const(earlier->gates_))) {
    if (!closed->done() && std::ranges::count(gates_, closed) == 0) gates_.push_back(closed);
  }
}

bool EventState::held() const { return !std::ranges::all_of(gates_, &EventState::done); }

Queue::Queue(int id) : id_(id) {
  const std::lock_guard lock(all_queues().mutex);
  all_queues().queues.push_back(this);
}

Queue::~Queue() {
  {
    const std::scoped_lock lock(all_queues().mutex, mutex_);
    std::erase(all_queues().queues, this);
    closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

EventPtr Queue::submit(Work work) {
  // Work that is still running at exit would outlive the libraries that it calls. Thread-local objects of the main
  // thread are destroyed before any static one.
  thread_local const struct DrainAtExit {
    ~DrainAtExit() {
      ignore_interrupts();
      for_each([](Queue& queue) { queue.drain(); });
    }
  } drain_at_exit;
  static std::once_flag once;
  std::call_once(once, prepare_for_fork);

  auto event = std::make_shared<EventState>();
  event->has_effects = work.has_effects;
  event->fence = work.fence;
  for (const EventPtr& earlier : work.inputs) event->follow(earlier);
  for (const EventPtr& earlier : work.after) event->follow(earlier);
  {
    const std::lock_guard lock(mutex_);
    if (!waiting_.empty()) event->follow(waiting_.back().second);
    if (!thread_.joinable()) thread_ = std::thread(&Queue::serve, this);
    waiting_.emplace_back(std::move(work), event);
    ++pending_;
  }
  changed_.notify_all();
  return event;
}

EventPtr Queue::mark() {
  return submit({.run = [this] {
    if (unwatched_failure_) std::rethrow_exception(std::exchange(unwatched_failure_, nullptr));
  }});
}

bool Queue::held() {
  const std::lock_guard lock(mutex_);
  return !waiting_.empty() && waiting_.back().second->held();
}

bool Queue::all_started() {
  const std::lock_guard lock(mutex_);
  return waiting_.empty() || waiting_.back().second->fence;
}

void Queue::drain(int count) {
  std::unique_lock lock(mutex_);
  wait_interruptibly(changed_, lock, [&] { return is_down_to(count); });
}

void Queue::wait_for_effects() {
  std::unique_lock lock(mutex_);
  wait_interruptibly(changed_, lock, [&] {
    return std::ranges::none_of(waiting_,
                                [](const auto& each) { return each.second->has_effects && !each.second->held(); });
  });
}

void Queue::for_each(const std::function<void(Queue&)>& visit) {
  std::unique_lock lock(all_queues().mutex);
  const std::vector<Queue*> queues = all_queues().queues;
  lock.unlock();
  for (Queue* queue : queues) visit(*queue);
}

// A child has none of its parent's threads. So the queues finish their work first, and in the child start afresh.
void Queue::prepare_for_fork() {
  const auto finish = [] {
    for (Queue* queue : all_queues().queues) {
      std::unique_lock lock(queue->mutex_);
      queue->changed_.wait(lock, [&] { return queue->is_down_to(0); });
    }
  };
  pthread_atfork(finish, nullptr, [] {
    for (Queue* queue : all_queues().queues) {
      std::construct_at(&queue->mutex_);
      std::construct_at(&queue->changed_);
      std::construct_at(&queue->thread_);
      for (const auto& [work, event] : queue->waiting_)
        event->complete(std::make_exception_ptr(Error("this work was behind a gate when the process was forked")));
      std::construct_at(&queue->waiting_);
      queue->pending_ = 0;
    }
  });
}

void Queue::serve() {
  ignore_interrupts();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    Work& work = waiting_.front().first;
    lock.unlock();

    std::exception_ptr failure;
    try {
      for (const EventPtr& earlier : work.after) earlier->wait();
      for (const EventPtr& input : work.inputs) input->wait();
      for (const EventPtr& input : work.inputs) input->synchronize();
      work.run();
    } catch (...) {
      failure = std::current_exception();
      if (!work.is_watched && !unwatched_failure_) unwatched_failure_ = failure;
    }
    work = {};

    lock.lock();
    --pending_;  // First, so that a caller woken by the event finds the queue idle.
    waiting_.front().second->complete(std::move(failure));
    waiting_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace ramie::detail
