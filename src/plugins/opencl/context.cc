#include "plugins/opencl/context.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "core/base/error.h"

namespace ramie::detail::opencl {
namespace {

constexpr size_t kMostCommands = 1024;  // In flight, so that a long loop neither fills the memory nor outruns Ctrl-C.

void await(const Owned<cl_event>& event) {
  cl_event raw = event.get();
  if (raw) check(clWaitForEvents(1, &raw), "work on the device");
}

}  // namespace

Context::Context(cl_device_id id)
    : device_(id),
      process_(getpid()),
      handle_(create("making a context", clCreateContext, clReleaseContext, nullptr, 1, &id, nullptr, nullptr)),
      capacity_(device_info<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
      largest_buffer_(device_info<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)) {
  for (CommandQueue& queue : queues_)
    queue.handle = create("making a queue", clCreateCommandQueue, clReleaseCommandQueue, handle(), id, 0);
}

cl_context Context::handle() const {
  if (getpid() != process_) fail("a forked process cannot use its parent's OpenCL devices; start it afresh");
  return handle_.get();
}

void* Context::allocate(size_t bytes, void* on_host) {
  cl_context context = handle();
  const std::lock_guard lock(memory_mutex_);
  // Some drivers grant any request, and fail or swap only when the memory is used.
  if (bytes > largest_buffer_ || allocated_ + bytes > capacity_) return nullptr;
  cl_mem made =
      clCreateBuffer(context, CL_MEM_READ_WRITE | (on_host ? CL_MEM_USE_HOST_PTR : 0), bytes, on_host, nullptr);
  if (!made) return nullptr;
  Owned<cl_mem> buffer(made, clReleaseMemObject);
  // One more byte, so that the end of a buffer is not the start of another.
  void* address = mmap(nullptr, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) return nullptr;
  allocations_.emplace(static_cast<std::byte*>(address), Allocation{std::move(buffer), bytes});
  allocated_ += bytes;
  return address;
}

void Context::free(void* address) {
  if (getpid() != process_) return;
  const std::lock_guard lock(memory_mutex_);
  const size_t bytes = allocations_.extract(static_cast<std::byte*>(address)).mapped().bytes;
  munmap(address, bytes + 1);
  allocated_ -= bytes;
}

Context::Place Context::locate(const void* address) const {
  const auto* wanted = static_cast<const std::byte*>(address);
  const std::shared_lock lock(memory_mutex_);
  const auto below = allocations_.lower_bound(wanted);
  if (below == allocations_.end() || wanted > below->first + below->second.bytes) return {};
  return {below->second.buffer.get(), static_cast<size_t>(wanted - below->first)};
}

cl_command_queue Context::next_in(int queue_id) {
  handle();
  CommandQueue& queue = queues_.at(queue_id);
  if (++queue.commands % kMostCommands == 0) check(clFinish(queue.handle.get()), "work on the device");
  return queue.handle.get();
}

void Context::copy(void* target, const void* source, size_t bytes, int queue_id) {
  if (target == source || bytes == 0) return;
  const Place from = locate(source);
  const Place to = locate(target);
  if (!from.buffer && !to.buffer) {
    wait(Backend::Awaited::transfers, queue_id);
    std::memmove(target, source, bytes);
    return;
  }
  cl_command_queue queue = next_in(queue_id);
  if (from.buffer && to.buffer)
    return check(clEnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset, to.offset, bytes, 0, nullptr, nullptr),
                 "a copy");
  const std::lock_guard lock(queues_[queue_id].mutex);
  cl_event done = nullptr;
  check(from.buffer ? clEnqueueReadBuffer(queue, from.buffer, CL_FALSE, from.offset, bytes, target, 0, nullptr, &done)
                    : clEnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offset, bytes, source, 0, nullptr, &done),
        "a transfer");
  queues_[queue_id].last_transfer = {done, clReleaseEvent};
}

void Context::clear(void* target, size_t bytes, int queue_id) {
  if (bytes == 0) return;
  const cl_uchar zero = 0;
  const auto [buffer, offset] = locate(target);
  check(clEnqueueFillBuffer(next_in(queue_id), buffer, &zero, 1, offset, bytes, 0, nullptr, nullptr), "a fill");
}

void Context::note_kernel(cl_event done, int queue_id) {
  const std::lock_guard lock(queues_[queue_id].mutex);
  queues_[queue_id].last_kernel = {done, clReleaseEvent};
}

bool Context::is_idle(int queue_id) {
  CommandQueue& queue = queues_.at(queue_id);
  check(clFlush(queue.handle.get()), "work on the device");
  const std::lock_guard lock(queue.mutex);
  return !queue.last_kernel ||
         ask<cl_int>(clGetEventInfo, queue.last_kernel.get(), CL_EVENT_COMMAND_EXECUTION_STATUS).at(0) <= CL_COMPLETE;
}

// No command ever waits for another queue's event, since behind one that has failed some drivers hang. The runtime
// orders the queues, and carries their failures, on the host.
void Context::wait(Backend::Awaited what, int queue_id) {
  cl_command_queue queue = next_in(queue_id);
  if (what == Backend::Awaited::everything) {
    cl_event marker = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker), "a marker");
    return await({marker, clReleaseEvent});
  }
  check(clFlush(queue), "work on the device");  // So that the kernels behind the transfer run meanwhile.
  std::unique_lock lock(queues_[queue_id].mutex);
  const Owned<cl_event> last = queues_[queue_id].last_transfer;
  lock.unlock();
  await(last);
}

}  // namespace ramie::detail::opencl
