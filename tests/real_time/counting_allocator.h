#pragma once

#include <cstdint>

namespace ramie::testing {

/// How often this thread has asked for heap memory, or has locked a mutex.
std::int64_t allocations_and_locks();

}  // namespace ramie::testing
