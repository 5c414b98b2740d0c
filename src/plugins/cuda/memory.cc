#include "plugins/cuda/memory.h"

namespace ramie::detail::cuda {
namespace {

constexpr size_t kLeastPinned = 64 << 10;

bool has_room(CUresult status) {
  if (status != CUDA_ERROR_OUT_OF_MEMORY) check(status, "an allocation");
  return status == CUDA_SUCCESS;
}

}  // namespace

void* PinnedMemory::allocate(size_t bytes) {
  return bytes < kLeastPinned ? ordinary_.allocate(bytes) : allocate_mapped(bytes);
}

void* PinnedMemory::allocate_mapped(size_t bytes) const {
  const Context::Current current(context_);
  void* memory = nullptr;
  return has_room(driver().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
             ? memory
             : nullptr;
}

void PinnedMemory::free(void* memory, size_t bytes) {
  if (bytes < kLeastPinned) return ordinary_.free(memory, bytes);
  context_.release([&] { driver().cuMemFreeHost(memory); });
}

void* DeviceMemory::allocate(size_t bytes) {
  const Context::Current current(context_);
  CUdeviceptr address = 0;
  if (!has_room(driver().cuMemAlloc(&address, bytes))) return nullptr;
  const std::lock_guard lock(mutex_);
  blocks_[address] = bytes;
  return std::bit_cast<void*>(address);
}

void DeviceMemory::free(void* memory) {
  context_.release([&] {
    std::unique_lock lock(mutex_);
    blocks_.erase(address_of(memory));
    lock.unlock();
    driver().cuMemFree(address_of(memory));
  });
}

bool DeviceMemory::holds(const void* address) const {
  const std::shared_lock lock(mutex_);
  const auto below = blocks_.lower_bound(address_of(address));
  return below != blocks_.end() && address_of(address) < below->first + below->second;
}

}  // namespace ramie::detail::cuda
