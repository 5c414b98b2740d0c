#include "backends/cpu/codegen/code_generator.h"

#include <link.h>
#include <llvm-c/Core.h>

#include "backends/cpu/codegen/loop_nest.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/settings.h"
#include "base/thread_pool.h"
#include "compiler/disk_cache.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kMostKernelsInObject = 16;  // An object stays loaded while any of its kernels is in use.

/// The versions of this library and of LLVM. The library's is the linker's hash of it, so that every build has its own.
std::string code_version() {
  std::string version;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* found) {
        const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
        const auto offset = reinterpret_cast<std::uintptr_t>(&code_version) - module->dlpi_addr;
        if (std::ranges::none_of(segments, [&](const auto& s) { return offset - s.p_vaddr < s.p_memsz; })) return 0;
        for (const auto& s : segments) {
          const auto* bytes =
              reinterpret_cast<const char*>(module->dlpi_addr + s.p_vaddr);  // NOLINT(performance-no-int-to-ptr)
          if (s.p_type == PT_NOTE) static_cast<std::string*>(found)->append(bytes, s.p_memsz);
        }
        return 1;
      },
      &version);
  std::array<unsigned, 3> llvm = {};
  LLVMGetVersion(&llvm[0], &llvm[1], &llvm[2]);
  return fmt::format("{} {}.{}.{}", hex_digest(version), llvm[0], llvm[1], llvm[2]);
}

class CpuCodeGenerator final : public CodeGenerator {
 public:
  Machine machine(int64_t threads) const override { return machine_of(Target::host(), threads); }

  std::vector<Executable::Function> generate(const std::vector<Code>& codes) const override {
    const Target target = Target::host();
    std::vector<Executable::Function> functions(codes.size());
    std::vector<const Code*> missing;
    for (const Code& code : codes) {
      if (auto known = compiled_.find(target.cpu + code.text))
        functions[&code - codes.data()] = *std::move(known);
      else
        missing.push_back(&code);
    }

    // Dealt out like cards, the longest first, so that the objects take about equally long.
    std::ranges::sort(missing, std::greater(), [](const Code* code) { return std::pair{code->text.size(), code}; });
    const int64_t count = std::ssize(missing);
    const int64_t objects =
        std::min(count, ceil_div(count, kMostKernelsInObject * settings().threads) * settings().threads);
    parallel_tasks(objects, [&](int64_t i) {
      check_for_interrupt();
      std::vector<NamedCode> batch;
      std::string key = fmt::format("{} {} {} {}\n", version_, target.triple, target.cpu, target.features);
      for (int64_t k = i; k < count; k += objects) {
        batch.push_back({std::to_string(batch.size()), missing[k]});
        key += "kernel\n" + missing[k]->text;
      }
      for (NamedCode& named : batch) named.name = fmt::format("kernel_{}_{}", hex_digest(key), named.name);
      const auto object = LoadedObject::load(key, object_for(key, target, batch));
      for (const NamedCode& named : batch)
        compiled_.insert(target.cpu + named.code->text,
                         functions[named.code - codes.data()] = function_in(object, named, target));
    });
    return functions;
  }

 private:
  static std::string object_for(const std::string& key, const Target& target, std::span<const NamedCode> batch) {
    const DiskCache disk = DiskCache::of_kernels();
    if (std::optional<std::string> stored = disk.find(key)) return *std::move(stored);
    std::string object = emit_object(target, batch);
    disk.insert(key, object);
    return object;
  }

  const std::string version_ = code_version();
  mutable Cache<std::string, Executable::Function> compiled_{4096};
};

}  // namespace

Executable::Function function_in(const std::shared_ptr<const LoadedObject>& object, const NamedCode& named,
                                 const Target& target) {
  const auto* kernel = std::get_if<Kernel>(&named.code->source);
  const LoopNest nest = kernel ? choose_loop_nest(*kernel, target.vector_bytes) : LoopNest();
  return {reinterpret_cast<KernelFunction>(object->address_of(named.name)), nest.tasks, nest.task_cost, object};
}

const CodeGenerator& code_generator() {
  static auto* const instance = new CpuCodeGenerator;
  return *instance;
}

}  // namespace ramie::detail::cpu
