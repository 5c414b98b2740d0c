#include "plugins/gpu/backend.h"
#include "runtime/plug_ins.h"

#include "core/base/error.h"
#include "plugins/cuda/collectives.h"
#include "plugins/cuda/kernels.h"
#include "plugins/cuda/memory.h"
#include "plugins/cuda/products.h"

namespace ramie::detail::cuda {
namespace {

constexpr int64_t kThreads = 256;

gpu::Gpu properties_of(const Context& context) {
  return {.units = context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .threads = kThreads,
          .most_threads = 512,  // Each then still has 128 registers.
          .warp = 32,
          .shared_bytes = 47 << 10,  // What a kernel has without asking.
          .most_buffers = 500,       // Its arguments have 4 KiB.
          .has_float64 = true,
          .has_blas = true};
}

class Event final : public Fence {
 public:
  Event(const Context& context, int queue_id) : context_(context), stream(context.stream(queue_id)) {
    CUevent made = nullptr;
    check(driver().cuEventCreate(&made, CU_EVENT_DISABLE_TIMING), "making an event");
    handle = {made, [&context](CUevent own) { context.release([&] { driver().cuEventDestroy(own); }); }};
    check(driver().cuEventRecord(made, stream), "recording an event");
  }

  void wait() const override {
    const Context::Current current(context_);
    check(driver().cuEventSynchronize(handle.get()), "work on the device");
  }

 private:
  const Context& context_;

 public:
  CUstream stream;
  std::shared_ptr<CUevent_st> handle;
};

/// Its launches are gathered.
class Deferred final : public gpu::Loaded {
 public:
  Deferred(Commands& commands, std::shared_ptr<const Callee> callee)
      : commands_(commands), callee_(std::move(callee)) {}

  void launch(int64_t groups, std::span<void* const> buffers, std::span<const int64_t> numbers,
              int queue_id) const override {
    Command command{callee_, static_cast<unsigned>(groups)};
    for (const void* buffer : buffers) command.arguments.push_back(address_of(buffer));
    for (const int64_t number : numbers) command.arguments.push_back(number);
    commands_.add(std::move(command), queue_id);
  }

 private:
  Commands& commands_;
  std::shared_ptr<const Callee> callee_;
};

class CudaBackend final : public gpu::GpuBackend {
 public:
  CudaBackend(std::unique_ptr<Context> context, Allocator& host_memory)
      : GpuBackend(properties_of(*context)), context_(std::move(context)), pinned_(*context_, host_memory) {
    check(driver().cuDeviceTotalMem(&capacity_, context_->device()), "a query");
  }

  const char* kind() const override { return "cuda"; }
  std::string model() const override {
    std::array<char, 256> name = {};
    check(driver().cuDeviceGetName(name.data(), name.size() - 1, context_->device()), "a query");
    return name.data();
  }

  size_t capacity() const override { return capacity_; }
  void* allocate(size_t bytes) override { return memory_.allocate(bytes); }
  void free(void* memory, size_t /*bytes*/) override { memory_.free(memory); }
  Allocator* host_allocator() override { return &pinned_; }

  void copy(void* target, const void* source, size_t bytes, int queue_id) override {
    if (target == source || bytes == 0) return;
    if (memory_.holds(target) && memory_.holds(source)) return copy_by_kernel(target, source, bytes, queue_id);
    const auto current = flushed();
    check(driver().cuMemcpyAsync(address_of(target), address_of(source), bytes, context_->stream(queue_id)),
          "a transfer");
    auto done = std::make_shared<Event>(*context_, queue_id);
    const std::lock_guard lock(mutex_);
    last_transfers_.at(queue_id) = std::move(done);
  }

  void clear(void* target, size_t bytes, int queue_id) override {
    const auto current = flushed();
    if (bytes > 0) check(driver().cuMemsetD8Async(address_of(target), 0, bytes, context_->stream(queue_id)), "a fill");
  }

  bool has_fences() const override { return true; }
  std::shared_ptr<const Fence> fence(int queue_id) override {
    const auto current = flushed();
    return std::make_shared<Event>(*context_, queue_id);
  }
  void order_after(const Fence& fence, int queue_id) override {
    const auto& event = dynamic_cast<const Event&>(fence);
    if (event.stream == context_->stream(queue_id)) return;
    const auto current = flushed();
    check(driver().cuStreamWaitEvent(context_->stream(queue_id), event.handle.get(), 0), "waiting for an event");
  }

  bool can_carry(const Request& request) const override { return nccl_can_carry(request); }
  void carry(std::span<const Request* const> all) override {
    std::vector<const Context*> contexts;
    for (const Request* request : all)
      contexts.push_back(dynamic_cast<CudaBackend&>(request->device->backend()).context_.get());
    start_collective(all, contexts);
  }

  bool adopts(const void* address, std::uintptr_t stream) override {
    int ordinal = -1;
    if (driver().cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address_of(address)) !=
            CUDA_SUCCESS ||
        ordinal != context_->device())
      return false;
    const Context::Current current(*context_);
    check(driver().cuStreamSynchronize(std::bit_cast<CUstream>(stream)), "another library's work");
    return true;
  }

 private:
  /// For a call that must come after this thread's launches.
  Context::Current flushed() const {
    Commands::flush();
    return Context::Current(*context_);
  }

  /// So that it is one more node of a graph.
  void copy_by_kernel(void* target, const void* source, size_t bytes, int queue_id) {
    static const std::string body = R"(const long at = 16 * item;
if (((long)source | (long)target) % 16 == 0 && at + 16 <= bytes) *(uint4*)(target + at) = *(uint4*)(source + at);
else for (long i = at; i < min(at + 16, bytes); ++i) target[i] = source[i];)";
    const auto count = static_cast<int64_t>(bytes);
    for_each(ceil_div(count, 16), body, {{"char source", source}, {"char target", target}, {"bytes", count}}, queue_id);
  }

  std::vector<std::shared_ptr<const gpu::Loaded>> load(const std::vector<gpu::Source>& sources) const override {
    std::vector<std::shared_ptr<const gpu::Loaded>> loaded;
    for (const auto& kernel : kernels_.load(sources)) loaded.push_back(std::make_shared<Deferred>(commands_, kernel));
    return loaded;
  }
  std::shared_ptr<const gpu::Loaded> load_product(const gpu::Gemm& gemm) const override {
    return std::make_shared<Deferred>(commands_, products_.load(gemm));
  }

  Flag stop_flag(int queue_id) const override {
    std::call_once(flags_once_, [&] {
      void* memory = pinned_.allocate_mapped(sizeof(int) * gpu::kStreamCount);
      if (!memory) fail<OutOfMemoryError>("there is no memory to pin");
      std::uninitialized_value_construct_n(flags_ = static_cast<std::atomic<int>*>(memory), gpu::kStreamCount);
    });
    return {flags_ + queue_id, flags_ + queue_id};
  }

  bool is_idle(int queue_id) override {
    const auto current = flushed();
    return driver().cuStreamQuery(context_->stream(queue_id)) != CUDA_ERROR_NOT_READY;
  }

  void wait_for(Awaited what, int queue_id) override {
    if (what == Awaited::transfers) {
      Commands::flush();  // So that the kernels behind the transfer run meanwhile.
      std::unique_lock lock(mutex_);
      const std::shared_ptr<const Event> last = last_transfers_.at(queue_id);
      lock.unlock();
      return last ? last->wait() : void();
    }
    const Context::Current current(*context_);
    try {
      Commands::flush();
    } catch (...) {
      driver().cuStreamSynchronize(context_->stream(queue_id));  // What did start still uses its memory.
      throw;
    }
    check(driver().cuStreamSynchronize(context_->stream(queue_id)), "work on the device");
  }

  std::unique_ptr<Context> context_;
  size_t capacity_ = 0;
  PinnedMemory pinned_;
  DeviceMemory memory_{*context_};
  mutable Kernels kernels_{*context_};
  mutable Products products_{*context_};
  mutable Commands commands_{*context_};

  mutable std::once_flag flags_once_;
  mutable std::atomic<int>* flags_ = nullptr;
  std::mutex mutex_;
  std::array<std::shared_ptr<const Event>, gpu::kStreamCount> last_transfers_;
};

std::vector<Backend*> backends(Allocator& host_memory) {
  int count = 0;
  if (has_devices()) check(driver().cuDeviceGetCount(&count), "listing the devices");
  std::vector<Backend*> found(count);
  for (int i = 0; i < count; ++i) found[i] = new CudaBackend(std::make_unique<Context>(i), host_memory);
  return found;
}

}  // namespace
}  // namespace ramie::detail::cuda

void* ramie::detail::ramie_plug_in() {
  static AcceleratorPlugIn entry{cuda::backends};
  return &entry;
}
