#pragma once

#include <mutex>

#include "plugins/cuda/libraries.h"
#include "plugins/gpu/backend.h"
#include "ramie/detail/function_ref.h"

namespace ramie::detail::cuda {

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// One GPU: its primary context, which other libraries in the process share, and a stream for each queue.
///
/// A context takes memory and time, so it is made on first use rather than when the devices are listed.
class Context {
 public:
  explicit Context(int ordinal);

  CUdevice device() const { return device_; }
  int attribute(CUdevice_attribute which) const;

  /// While it lives, this thread's calls go to that GPU. Throws in a forked child.
  class Current {
   public:
    explicit Current(const Context& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
  };
  /// For destructors, which in a forked child or after a fault can do nothing.
  void release(FunctionRef<void()> call) const noexcept;

  /// These take a `Current`.
  CUstream stream(int queue_id) const { return streams_.at(queue_id); }
  /// Where a library's work for that queue is recorded for a graph.
  CUstream recorder(int queue_id) const { return streams_.at(gpu::kStreamCount + queue_id); }

 private:
  CUdevice device_ = 0;
  int process_;
  mutable std::once_flag once_;
  mutable CUcontext handle_ = nullptr;
  mutable std::array<CUstream, 2 * size_t{gpu::kStreamCount}> streams_ = {};
};

}  // namespace ramie::detail::cuda
