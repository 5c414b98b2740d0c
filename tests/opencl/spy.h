#pragma once

#include <atomic>
#include <cstddef>

namespace ramie::testing {

/// What passes between this process and its OpenCL driver, as seen by functions that stand in front of the driver's.
struct Spy {
  std::atomic<int> kernels = 0;  ///< Launches whose event the driver says is one of a kernel.
  std::atomic<int> builds_from_source = 0;
  std::atomic<std::size_t> bytes_held = 0, most_bytes_held = 0;
  std::atomic<bool> spoils_sources = false, fails_launches = false;
};

Spy& spy();

}  // namespace ramie::testing
