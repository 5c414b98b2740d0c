#include "compiler/cpu/generate.h"

#include <fmt/format.h>
#include "compiler/disk_cache.h"
#include "core/base/interrupt.h"
#include "core/base/settings.h"
#include "core/base/thread_pool.h"
#include "runtime/module.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kSizeOfAFunction = 30;
constexpr int64_t kMostInABatch = 12;  // A batch stays loaded while any of its functions is in use.

MachineCode code_for(std::span<const Function* const> batch, const Machine& machine, std::string key) {
  const auto compile = [&] { return code_generator().compile(batch, machine); };
  const DiskCache disk = DiskCache::of_kernels();
  if (!disk.keeps_anything()) return compile();
  static const std::string version = hex_digest(own_build_id() + build_id(plug_in_path("llvm")));
  key += version;
  for (const Function* function : batch) key += "\nfunction\n" + function->text;
  if (const std::optional<std::string> stored = disk.find(key)) return decode_code(*stored);
  MachineCode code = compile();
  disk.insert(key, encode(code));
  return code;
}

}  // namespace

const CodeGenerator& code_generator() {
  static const CodeGenerator& llvm = plug_in<CodeGenerator>("llvm");
  return llvm;
}

std::vector<Executable::Function> generate(const std::vector<CodePtr>& codes, const Machine& machine) {
  static Cache<std::string, Executable::Function> loaded(4096);
  const std::string target = fmt::format("{}, {} bytes a vector, caches of {} and {}\n", machine.name(),
                                         machine.vector_bytes, machine.l2_bytes, machine.l3_bytes);
  std::vector<Executable::Function> functions(codes.size());
  std::vector<size_t> missing;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (auto known = loaded.find(target + codes[i]->text))
      functions[i] = *std::move(known);
    else
      missing.push_back(i);
  }

  // The longest goes first, each to the shortest batch, so that the batches take about equally long.
  const auto function = [&](size_t i) { return static_cast<const Function*>(codes[i].get()); };
  std::ranges::sort(missing, std::greater(), [&](size_t i) { return std::pair{function(i)->size, i}; });
  const int64_t count = std::ssize(missing), threads = settings().threads;
  std::vector<std::vector<size_t>> batches(std::min(count, ceil_div(count, kMostInABatch * threads) * threads));
  Shape sizes(batches.size(), 0);
  for (const size_t i : missing) {
    const auto shortest = std::ranges::min_element(sizes) - sizes.begin();
    sizes[shortest] += function(i)->size + kSizeOfAFunction;
    batches[shortest].push_back(i);
  }

  parallel_tasks(std::ssize(batches), [&](int64_t number) {
    check_for_interrupt();
    std::vector<const Function*> batch;
    std::ranges::transform(batches[number], std::back_inserter(batch), function);
    const auto code = std::make_shared<const LoadedCode>(code_for(batch, machine, target));
    for (size_t i = 0; i < batch.size(); ++i)
      loaded.insert(target + batch[i]->text, functions[batches[number][i]] = {code, i, batch[i]->tasks});
  });
  return functions;
}

}  // namespace ramie::detail::cpu
