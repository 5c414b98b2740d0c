#include "backends/cpu/codegen/code_generator.h"

#include "backends/cpu/codegen/loader.h"
#include "backends/cpu/codegen/target.h"
#include "base/settings.h"
#include "base/thread_pool.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kMostKernelsInObject = 16;  // An object stays loaded while any of its kernels is in use.

class CpuCodeGenerator final : public CodeGenerator {
 public:
  std::vector<Executable::Function> generate(const std::vector<Kernel>& kernels) override {
    const Target target = Target::host();
    std::vector<Executable::Function> functions(kernels.size());
    std::vector<NamedKernel> missing;
    for (const Kernel& kernel : kernels) {
      if (auto known = compiled_.find(target.cpu + kernel.to_string()))
        functions[&kernel - kernels.data()] = *std::move(known);
      else
        missing.push_back(
            {"kernel" + std::to_string(names_++), &kernel, choose_loop_nest(kernel, target.vector_bytes)});
    }

    const int64_t count = std::ssize(missing);
    const int64_t objects =
        std::max(ceil_div(count, kMostKernelsInObject), std::min<int64_t>(count, settings().threads));
    parallel_tasks(objects, [&](int64_t i) {
      const std::span batch(missing.begin() + count * i / objects, missing.begin() + count * (i + 1) / objects);
      const auto code = std::make_shared<const LoadedObject>(emit_object(target, batch));
      for (const auto& [name, kernel, nest] : batch) {
        const Executable::Function function{reinterpret_cast<KernelFunction>(code->address_of(name)), nest.tasks,
                                            nest.task_cost, code};
        compiled_.insert(target.cpu + kernel->to_string(), functions[kernel - kernels.data()] = function);
      }
    });
    return functions;
  }

 private:
  Cache<std::string, Executable::Function> compiled_{4096};
  std::atomic<int64_t> names_ = 0;
};

}  // namespace

CodeGenerator& code_generator() {
  static auto* const instance = new CpuCodeGenerator;
  return *instance;
}

}  // namespace ramie::detail::cpu
