#pragma once

#include <cstdint>

#include "ramie/detail/function_ref.h"

namespace ramie::detail {

/// How many threads the calling thread's work may use: the setting, or its device's share of that.
std::int64_t available_threads();

class ThreadPool;

/// A share of the threads, for one of several devices that work at once. It must never be destroyed.
class ThreadShare {
 public:
  ThreadShare();
  /// Calls `work`, whose parallel tasks then use so many threads: the caller, and the rest from this share.
  void run(std::int64_t threads, FunctionRef<void()> work);

 private:
  ThreadPool* pool_;
};

/// Calls `task(i)` once for each i below `count`, on the calling thread and the pool's. If the pool is busy, the caller
/// does it all: so a task must not depend on which thread runs it. The first exception is rethrown.
void parallel_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task);

/// Whether `count` items are worth cutting at all, given threads.
bool pays_to_share(std::int64_t count, std::int64_t cost);

/// Into how many pieces `count` items are worth cutting, if each costs about `cost` simple operations on an element.
/// Inside a task it is one, since the other threads have their own.
std::int64_t piece_count(std::int64_t count, std::int64_t cost);

/// Calls `body(begin, end)` on such pieces of [0, count).
template <class Body>
void parallel_for(std::int64_t count, std::int64_t cost, const Body& body) {
  const std::int64_t pieces = piece_count(count, cost);
  if (pieces == 1) return body(std::int64_t{0}, count);
  parallel_tasks(pieces, [&](std::int64_t i) { body(count * i / pieces, count * (i + 1) / pieces); });
}

}  // namespace ramie::detail
