#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "core/ir/type.h"
#include "ramie/profile.h"

// How the runtime tells the live profiles what it does. With none alive, each call is one relaxed load.

namespace ramie::detail {

struct Recording {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  size_t traces = 0;
  size_t compiles = 0;
  size_t allocations = 0;
  int64_t leased[2] = {};  ///< By memory kind, relative to the start.
  int64_t peak[2] = {};
  std::vector<Launch> launches;
  std::vector<Transfer> transfers;
};

extern std::atomic<int> live_profiles;
inline bool profiling() { return live_profiles.load(std::memory_order_relaxed) > 0; }

void record_count(size_t Recording::* counter);
void record_lease(MemoryKind memory, int64_t bytes);
void record_transfer(Transfer transfer, std::chrono::steady_clock::time_point start);
void record_launch(Launch launch, std::chrono::steady_clock::time_point start);

/// Runs `kernel()` as one launch, which `describe()` gives but for its place and time.
void launch(const auto& describe, MemoryKind place, int queue_id, const auto& kernel) {
  if (!profiling()) return kernel();
  Launch described;
  if constexpr (std::invocable<decltype(describe)>)
    described = describe();
  else
    described.ops = {describe};  // A name alone.
  described.place = name_of(place);
  described.queue_id = queue_id;
  const auto start = std::chrono::steady_clock::now();
  kernel();
  record_launch(std::move(described), start);
}

}  // namespace ramie::detail
