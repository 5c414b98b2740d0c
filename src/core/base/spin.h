#pragma once

#include <chrono>
#include <thread>

namespace ramie::detail {

/// Spins until `done()`, for a short while, which bridges the gaps between the kernels of one step. False if that was
/// not long enough. If there may be more threads than cores, it should give way to the others.
template <class Predicate>
bool spin_until(const Predicate& done, bool gives_way = false) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  for (int turn = 1; !done(); ++turn) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
    if (turn % 64 != 0) continue;
    if (std::chrono::steady_clock::now() > deadline) return false;
    if (gives_way) std::this_thread::yield();
  }
  return true;
}

}  // namespace ramie::detail
