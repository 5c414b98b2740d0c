#include "runtime/module.h"

#include "core/base/error.h"

namespace ramie::detail {

Module Module::of(const Executable& executable) {
  Module module{.instruction_set = executable.machine.instruction_set,
                .multiplies_pairs = executable.machine.multiplies_pairs,
                .plan = executable.plan,
                .results = executable.results};
  std::map<const LoadedCode*, size_t> numbers;
  for (const Executable::Function& function : executable.functions) {
    const auto [number, is_new] = numbers.try_emplace(function.code.get(), numbers.size());
    if (is_new) module.code.push_back(function.code->unloaded());
    module.functions.push_back({number->second, function.index, function.tasks});
  }
  return module;
}

Executable Module::load() const {
  Executable executable{.plan = plan, .results = results, .machine = Machine::named(instruction_set)};
  executable.machine.multiplies_pairs = multiplies_pairs;
  if (!Machine::host().runs_code_for(executable.machine))
    fail("it was compiled for {}, and this processor is {}", executable.machine.name(), Machine::host().name());
  std::vector<std::shared_ptr<const LoadedCode>> loaded;
  for (const MachineCode& each : code) loaded.push_back(std::make_shared<LoadedCode>(each));
  for (const Function& each : functions) executable.functions.push_back({loaded.at(each.code), each.index, each.tasks});
  return executable;
}

}  // namespace ramie::detail
