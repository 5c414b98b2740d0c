#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ramie::detail {

/// Runs the check that `set_interrupt_check` set, unless this is one of Ramie's own threads.
void check_for_interrupt();

/// The same for long work in small steps. It is cheap, since it only looks now and then.
void poll_for_interrupt();

/// Marks the calling thread as one of Ramie's own.
void ignore_interrupts();

/// The same while it lives, for a wait that must not end early.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  bool was_ignoring_;
};

/// For a loop that may never end: throws once there has been an interrupt since it was made.
class InterruptWatch {
 public:
  InterruptWatch();

  /// For each turn of the loop. Now and then it looks.
  void tick() {
    if (++ticks_ % kTicksPerLook == 0) look(ticks_ % (64 * kTicksPerLook) == 0);
  }
  /// Sees an interrupt that another thread found and, if `thoroughly`, checks for a new one.
  void look(bool thoroughly);

 private:
  static constexpr std::uint64_t kTicksPerLook = 16;

  int interrupts_before_;
  std::uint64_t ticks_ = 0;
  std::chrono::steady_clock::time_point next_check_ = {};
};

inline constexpr auto kInterruptLatency = std::chrono::milliseconds(50);

/// As `changed.wait(lock, done)`, but it can be interrupted.
template <class Predicate>
void wait_interruptibly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, const Predicate& done) {
  while (!changed.wait_for(lock, kInterruptLatency, done)) {
    lock.unlock();
    check_for_interrupt();
    lock.lock();
  }
}

}  // namespace ramie::detail
