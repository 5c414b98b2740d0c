#pragma once

#include <array>
#include <map>
#include <optional>
#include <shared_mutex>

#include "plugins/opencl/driver.h"
#include "runtime/backend.h"
#include "runtime/queue.h"

namespace ramie::detail::opencl {

/// One device's memory, and a command queue for each of its queues.
///
/// The runtime does arithmetic on addresses, which OpenCL 1.2 does not have. So each buffer reserves a range of the
/// host's address space, in which any access faults, and an address there stands for an offset in that buffer.
class Context {
 public:
  explicit Context(cl_device_id id);

  cl_device_id device() const { return device_; }
  /// Throws in a forked child, where the driver would hang.
  cl_context handle() const;
  size_t capacity() const { return capacity_; }

  /// Null if there is no room. It may lie `on_host`.
  void* allocate(size_t bytes, void* on_host = nullptr);
  void free(void* address);

  struct Place {
    cl_mem buffer;
    size_t offset;
  };
  /// Its buffer is null for an address of the host.
  Place locate(const void* address) const;

  /// The queue for one more command.
  cl_command_queue next_in(int queue_id);
  void copy(void* target, const void* source, size_t bytes, int queue_id);
  void clear(void* target, size_t bytes, int queue_id);
  /// Whether the last kernel has ended.
  bool is_idle(int queue_id);
  void note_kernel(cl_event done, int queue_id);
  void wait(Backend::Awaited what, int queue_id);

 private:
  struct Allocation {
    Owned<cl_mem> buffer;
    size_t bytes;
  };
  struct CommandQueue {
    Owned<cl_command_queue> handle;
    std::atomic<size_t> commands = 0;
    std::mutex mutex;
    Owned<cl_event> last_transfer, last_kernel;
  };

  cl_device_id device_;
  int process_;
  Owned<cl_context> handle_;
  size_t capacity_, largest_buffer_;
  std::array<CommandQueue, kQueueCount + 1> queues_;

  mutable std::shared_mutex memory_mutex_;
  std::map<const std::byte*, Allocation, std::greater<>> allocations_;
  size_t allocated_ = 0;
};

}  // namespace ramie::detail::opencl
