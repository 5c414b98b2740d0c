#pragma once

#include <atomic>
#include <cstdint>

// The test double stands in for NVIDIA's driver, cuBLASLt and NCCL. It interprets the PTX that NVRTC really made, and
// fails a launch that races, strays from its memory, or is not ordered after another stream's use of that memory.
// Work starts only when something waits for it.
//
// CUDA_DOUBLE_VERSION sets the version that it reports, CUDA_DOUBLE_DEVICES how many GPUs it has, and
// CUDA_DOUBLE_PTX a folder for the PTX that it is given.

namespace cuda_double {

/// Tests find it as the symbol `cuda_double_controls` of the driver.
struct Controls {
  using Number = std::atomic<std::int64_t>;

  Number launches;        ///< Kernels and products, in graphs or not.
  Number host_launches;   ///< Calls that launch one of those, or a graph.
  Number products;        ///< Of cuBLASLt.
  Number node_updates;    ///< In graphs.
  Number bytes_accessed;  ///< In the device's memory, by kernels.
  Number sector_bytes;    ///< What that takes: each 32 bytes that a warp's access touches.
  Number pinned_bytes;
  Number collectives;

  Number is_paused;
  Number is_full;  ///< As if another process had taken all the memory.
  Number skips_kernels;
  Number ignores_events;
  Number ignores_barriers;
};

}  // namespace cuda_double
