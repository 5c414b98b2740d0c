#include "backends/opencl/backend.h"

#include "backends/opencl/emitter.h"
#include "backends/opencl/library.h"
#include "base/error.h"
#include "compiler/compile.h"

namespace ramie::detail::opencl {
namespace {

class GeneratedKernel final : public Launchable {
 public:
  GeneratedKernel(std::shared_ptr<const DeviceKernel> kernel, const Emitted& emitted)
      : kernel_(std::move(kernel)), count_(emitted.count), items_(emitted.items) {}

  void launch(std::span<void* const> buffers, int queue_id) const override {
    kernel_->launch(items_, buffers, {&count_, 1}, queue_id);
  }

 private:
  std::shared_ptr<const DeviceKernel> kernel_;
  int64_t count_, items_;
};

class OpenClBackend final : public Backend, CodeGenerator {
 public:
  OpenClBackend(cl_device_id device, const CodeGenerator& host) : context_(device), programs_(context_), host_(host) {
    is_accelerator = true;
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
  void wait(Awaited what, int queue_id) override { context_.wait(what, queue_id); }

  void run(const Operation& op, std::span<const Tensor> all, int queue_id) override {
    const Tensors tensors(all.begin(), all.end());
    if (tensors.back().type->size() == 0) return;
    const Launcher on{context_, programs_, queue_id};
    switch (op.primitive) {
      case Primitive::matmul: return matmul(on, tensors);
      case Primitive::convolution: return convolution(on, op.as<attr::Convolution>(), tensors);
      case Primitive::concatenate: return concatenate(on, op.as<attr::Concatenate>().axis, tensors);
      case Primitive::nextafter: return next_after(on, tensors);
      case Primitive::scatter: return scatter(on, op.as<attr::Scatter>(), tensors);
      case Primitive::cumulative: return cumulative(on, op.as<attr::Cumulative>(), tensors);
      case Primitive::argsort: return argsort(on, op.as<attr::Argsort>(), tensors);
      default:
        fail(R"(OpenCL devices have no {}{{{}}} of {}; use compute_on("host"))", name_of(op.primitive),
             op.attributes_to_string(), to_string(*tensors[0].type));
    }
  }

  std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads) override {
    return detail::compile(program, separate, threads, *this);
  }

 private:
  Machine machine(int64_t threads) const override {
    Machine beside = host_.machine(threads);
    beside.accelerator_buffers =
        device_info<size_t>(context_.device(), CL_DEVICE_MAX_PARAMETER_SIZE) / kBytesForABuffer - 1;
    return beside;
  }

  std::vector<Executable::Function> generate(const std::vector<Code>& codes) const override {
    const Mask are_own = mask_of(codes, [](const Code& code) { return code.is_for_accelerator; });
    std::vector<Emitted> emitted;
    std::vector<std::string> texts;
    for (const Code& code : filter(codes, are_own))
      texts.push_back(emitted.emplace_back(emit(std::get<Kernel>(code.source), programs_.dialect())).text);
    std::vector<Executable::Function> own;
    for (const auto& kernel : programs_.kernels(texts))
      own.push_back({.on_accelerator = std::make_shared<GeneratedKernel>(kernel, emitted[own.size()])});
    return spread(own, are_own, host_.generate(filter(codes, ~are_own)));
  }

  Context context_;
  mutable Programs programs_;
  const CodeGenerator& host_;
};

}  // namespace

void ramie_opencl_backends(const CodeGenerator& host, std::vector<Backend*>& found) {
  for (cl_device_id device : usable_devices()) {
    try {
      found.push_back(new OpenClBackend(device, host));
    } catch (const Error& error) {
      leave_out_device(error);
    }
  }
}

}  // namespace ramie::detail::opencl
