#include "plugins/gpu/backend.h"
#include "runtime/plug_ins.h"

#include <bit>

#include "core/base/error.h"
#include "plugins/opencl/programs.h"

namespace ramie::detail::opencl {
namespace {

constexpr size_t kBytesForABuffer = 16;  // Among a kernel's arguments.

gpu::Gpu properties_of(cl_device_id device) {
  const auto most = static_cast<int64_t>(std::bit_floor(device_info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)));
  // A processor runs a group on one core anyway. With one thread it needs no barriers, which PoCL miscompiles where
  // they are in branches.
  const bool is_processor =
      (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU;
  const int64_t threads = std::min<int64_t>(most, is_processor ? 1 : 256);
  return {.units = device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .threads = threads,
          .most_threads = threads,
          .warp = 1,
          .shared_bytes = std::min<size_t>(device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 32 << 10) - 1024,
          .most_buffers = device_info<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE) / kBytesForABuffer - 2,
          .has_float64 = device_info<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
          .has_blas = false};
}

class OpenClBackend final : public gpu::GpuBackend {
 public:
  explicit OpenClBackend(cl_device_id device)
      : GpuBackend(properties_of(device)), context_(device), programs_(context_) {
    for (size_t i = 0; i < flags_.size(); ++i) flag_addresses_[i] = context_.allocate(sizeof(int), &flags_[i].value);
  }

  const char* kind() const override { return "opencl"; }
  std::string model() const override { return device_info<std::string>(context_.device(), CL_DEVICE_NAME); }
  size_t capacity() const override { return context_.capacity(); }
  void* allocate(size_t bytes) override { return context_.allocate(bytes); }
  void free(void* memory, size_t /*bytes*/) override { context_.free(memory); }

  void copy(void* target, const void* source, size_t bytes, int queue_id) override {
    context_.copy(target, source, bytes, queue_id);
  }
  void clear(void* target, size_t bytes, int queue_id) override { context_.clear(target, bytes, queue_id); }

 private:
  /// A driver shares the host's memory, rather than copy it, only where that starts a page.
  struct alignas(4096) SharedInt {
    std::atomic<int> value = 0;
  };

  std::vector<std::shared_ptr<const gpu::Loaded>> load(const std::vector<gpu::Source>& sources) const override {
    return programs_.kernels(sources);
  }
  Flag stop_flag(int queue_id) const override { return {&flags_.at(queue_id).value, flag_addresses_.at(queue_id)}; }
  bool is_idle(int queue_id) override { return context_.is_idle(queue_id); }
  void wait_for(Awaited what, int queue_id) override { context_.wait(what, queue_id); }

  Context context_;
  mutable Programs programs_;
  mutable std::array<SharedInt, gpu::kStreamCount> flags_;
  std::array<void*, gpu::kStreamCount> flag_addresses_ = {};
};

std::vector<Backend*> backends(Allocator& /*host_memory*/) {
  std::vector<Backend*> found;
  for (cl_device_id device : usable_devices()) {
    try {
      found.push_back(new OpenClBackend(device));
    } catch (const Error& error) {
      leave_out_device(error);
    }
  }
  return found;
}

}  // namespace
}  // namespace ramie::detail::opencl

void* ramie::detail::ramie_plug_in() {
  static AcceleratorPlugIn entry{opencl::backends};
  return &entry;
}
