#pragma once

#include <cstdint>
#include <optional>

#include "compiler/schedule/scheduler.h"

// What the scheduler and a driver know of each other.

namespace ramie::detail::gpu {

/// A device, as the scheduler sees it. A *group* is CUDA's block and OpenCL's work-group.
struct Gpu {
  int64_t units;         ///< The multiprocessors.
  int64_t threads;       ///< In an ordinary group: a power of two.
  int64_t most_threads;  ///< In one that runs a loop.
  int64_t warp;          ///< The threads that can exchange registers, or 1.
  size_t shared_bytes;   ///< Of a group.
  size_t most_buffers;   ///< Of a kernel.
  bool has_float64;
  bool has_blas;
};

/// A kernel, in the C that CUDA and OpenCL share once its driver has defined what is in capitals.
///
/// The body sees its buffers as `GLOBAL char* b0, b1, ...`, its `numbers` as longs, and `LOCAL char* shared`. GROUP
/// counts the groups, and LANE the threads of each. They meet at a BARRIER.
struct Source {
  size_t buffers = 0;
  int64_t threads = 0;
  size_t shared_bytes = 0;
  std::string body = {};
  std::vector<std::string> numbers = {"rows"};
};

/// A kernel or a product that a driver has loaded.
class Loaded {
 public:
  virtual ~Loaded() = default;
  virtual void launch(int64_t groups, std::span<void* const> buffers, std::span<const int64_t> numbers,
                      int queue_id) const = 0;
};

/// A batch of row-major products for a library. Its buffers are the two factors and the result.
struct Gemm {
  struct Factor {
    int64_t offset, leading, batch_stride;  ///< In elements.
    bool is_transposed;
  };
  DType factors, result;
  bool tensorfloat32;
  int64_t batch, m, n, k;
  Factor a, b;
};

/// If it `may_not_end`, its last buffer is the driver's: an int that the host sets to stop it.
struct Grid final : Code {
  Source source;
  int64_t groups = 0;
  int64_t rows = 0;
  std::optional<Gemm> gemm;  ///< In place of all that.
};

}  // namespace ramie::detail::gpu
