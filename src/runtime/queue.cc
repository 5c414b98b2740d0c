#include "runtime/queue.h"

#include <pthread.h>

#include "base/interrupt.h"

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

}  // namespace

void Event::complete(std::exception_ptr failure) {
  failure_ = std::move(failure);
  const std::lock_guard lock(mutex_);
  done_.store(true, std::memory_order_release);
  completed_.notify_all();
}

void Event::wait() const {
  if (done()) return;
  std::unique_lock lock(mutex_);
  wait_interruptibly(completed_, lock, [&] { return done(); });
}

void Event::synchronize() const {
  wait();
  if (failure_) std::rethrow_exception(failure_);
}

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
      drain_all();
    }
  } drain_at_exit;
  static std::once_flag once;
  std::call_once(once, prepare_for_fork);

  auto event = std::make_shared<Event>();
  {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::thread(&Queue::serve, this);
    waiting_.emplace_back(std::move(work), event);
    ++pending_;
  }
  changed_.notify_all();
  return event;
}

void Queue::drain(int count) {
  std::unique_lock lock(mutex_);
  wait_interruptibly(changed_, lock, [&] { return is_down_to(count); });
}

void Queue::drain_all() {
  std::unique_lock lock(all_queues().mutex);
  const std::vector<Queue*> queues = all_queues().queues;
  lock.unlock();
  for (Queue* queue : queues) queue->drain();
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
    }
  });
}

void Queue::await(const Event& event) {
  if (event.done()) return;
  const auto set_blocked = [&](const Event* on) {
    const std::lock_guard lock(mutex_);
    blocked_on_ = on;
    changed_.notify_all();
  };
  set_blocked(&event);
  event.wait();
  set_blocked(nullptr);
}

void Queue::serve() {
  ignore_interrupts();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    auto [work, event] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();

    std::exception_ptr failure;
    try {
      for (const EventPtr& earlier : work.after) await(*earlier);
      for (const EventPtr& input : work.inputs) await(*input);
      for (const EventPtr& input : work.inputs) input->synchronize();
      work.run();
    } catch (...) {
      failure = std::current_exception();
    }
    work = {};

    lock.lock();
    --pending_;  // First, so that a caller woken by the event finds the queue idle.
    event->complete(failure);
    changed_.notify_all();
  }
}

}  // namespace ramie::detail
