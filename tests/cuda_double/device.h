#pragma once

#include <cuda.h>

#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "cuda_double/controls.h"

extern "C" cuda_double::Controls cuda_double_controls;

namespace cuda_double {

inline Controls& controls = cuda_double_controls;

inline constexpr size_t kDeviceBytes = size_t{4} << 30;

using Fault = std::runtime_error;
using Task = std::function<void()>;

/// Zeros that take no memory until they are touched.
std::shared_ptr<std::byte> lazy_zeros(size_t bytes);

/// The last accesses to a place by the threads of kernels. Time counts the barriers.
struct Shadow {
  std::uint32_t written_at, read_at;
  std::uint16_t writer, reader;
};

struct Block {
  CUdeviceptr address;
  size_t bytes;
  int device;  ///< Negative for pinned memory.
  std::shared_ptr<std::byte> data;
  std::shared_ptr<std::byte> of_words = lazy_zeros((bytes / 4 + 1) * sizeof(Shadow)),
                             of_bytes = lazy_zeros(bytes * sizeof(Shadow));
  std::vector<std::uint64_t> writes = {}, reads = {};  ///< The last of each stream.
};

/// Null if there is no room. The host cannot follow the address of a device's block.
CUdeviceptr allocate(size_t bytes, int device);
bool release(CUdeviceptr address);
/// Null if no block has all those bytes.
Block* block_at(CUdeviceptr address, size_t bytes);

/// Within a task: throws unless it is ordered after the other streams' use of the block.
void note_access(Block& block, bool writes);
/// Within a task: the bytes at an address of a device, or of the host if that `may_be_host`.
std::byte* reach(CUdeviceptr address, size_t bytes, bool writes, bool may_be_host = false);

/// For each stream, how many of its tasks come before.
using Clock = std::vector<std::uint64_t>;

CUstream new_stream(int device);
int device_of(CUstream stream);
void enqueue(CUstream stream, Task task);
Clock position_of(CUstream stream);
void order_after(CUstream stream, const Clock& clock);
/// Lets the work up to there run, and gives any fault among it.
CUresult synchronize(const Clock& clock, bool blocks = true);

void begin_capture(CUstream stream);
std::vector<Task> end_capture(CUstream stream);

/// Remembers the reason for `cuGetErrorString`.
CUresult failure(CUresult status, const std::string& why);
const char* last_reason();

/// That of this thread's context, or negative.
int current_device();

}  // namespace cuda_double
