#pragma once

#include <cstdint>

#include "ramie/detail/function_ref.h"

namespace ramie::detail {

/// The threads that each of `count` devices has, when they work at once.
std::int64_t threads_for_each(std::int64_t count);

/// Calls `task(i)` for each i below `count`, all at once, so that they may wait for each other. Each has its share of
/// the threads, and the first is on the calling one. A task must not throw.
void run_together(std::int64_t count, FunctionRef<void(std::int64_t)> task);

}  // namespace ramie::detail
