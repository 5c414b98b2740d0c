#pragma once

#include <map>
#include <shared_mutex>

#include "plugins/cuda/context.h"

namespace ramie::detail::cuda {

/// The host's memory beside a GPU. It is pinned, so that copies overlap with kernels, but for small blocks: pinning
/// takes a millisecond, and the driver stages those itself.
class PinnedMemory final : public Allocator {
 public:
  PinnedMemory(const Context& context, Allocator& ordinary) : context_(context), ordinary_(ordinary) {}

  void* allocate(size_t bytes) override;
  void free(void* memory, size_t bytes) override;
  size_t capacity() const override { return ordinary_.capacity(); }

  /// Pinned, whatever its size. Kernels can read it at the same address.
  void* allocate_mapped(size_t bytes) const;

 private:
  const Context& context_;
  Allocator& ordinary_;
};

/// Plain allocations on a GPU.
class DeviceMemory {
 public:
  explicit DeviceMemory(const Context& context) : context_(context) {}

  void* allocate(size_t bytes);
  void free(void* memory);
  bool holds(const void* address) const;

 private:
  const Context& context_;
  mutable std::shared_mutex mutex_;
  std::map<CUdeviceptr, size_t, std::greater<>> blocks_;
};

}  // namespace ramie::detail::cuda
