#include "core/base/interrupt.h"

#include <atomic>
#include <utility>

#include "core/base/error.h"
#include "ramie/detail/interop.h"

namespace ramie::detail {
namespace {

std::atomic<void (*)()> interrupt_check = nullptr;
std::atomic<int> interrupts = 0;
std::atomic<bool> is_cancelled = false;
thread_local bool is_own_thread = false;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }
void ignore_interrupts() { is_own_thread = true; }

Uninterrupted::Uninterrupted() : was_ignoring_(std::exchange(is_own_thread, true)) {}
Uninterrupted::~Uninterrupted() { is_own_thread = was_ignoring_; }

void check_for_interrupt() {
  try {
    if (auto* check = interrupt_check.load(); check && !is_own_thread) check();
  } catch (...) {
    ++interrupts;
    throw;
  }
}

void poll_for_interrupt() {
  thread_local unsigned calls = 0;
  thread_local std::chrono::steady_clock::time_point next;
  if (++calls % 64 != 0 || std::chrono::steady_clock::now() < next) return;
  next = std::chrono::steady_clock::now() + kInterruptLatency;
  check_for_interrupt();
}

void cancel_loops() { is_cancelled = true; }

InterruptWatch::InterruptWatch() : interrupts_before_(interrupts.load(std::memory_order_relaxed)) {}

void InterruptWatch::look(bool thoroughly) {
  if (interrupts != interrupts_before_ || is_cancelled) fail("the loop was interrupted");
  if (is_own_thread || !thoroughly) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return;
  if (std::exchange(next_check_, now + kInterruptLatency) != std::chrono::steady_clock::time_point())
    check_for_interrupt();
}

}  // namespace ramie::detail
