#include "runtime/machine.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/base/error.h"
#include "core/base/settings.h"

namespace ramie::detail {
namespace {

struct InstructionSet {
  std::string_view name, family;
  int level;  ///< It includes the lower ones of its family.
  std::int64_t vector_bytes;
};

constexpr std::array<InstructionSet, 5> kInstructionSets = {{{"x86-64", "x86", 1, 16},
                                                             {"x86-64-v2", "x86", 2, 16},
                                                             {"x86-64-v3", "x86", 3, 32},
                                                             {"x86-64-v4", "x86", 4, 64},
                                                             {"aarch64", "arm", 1, 16}}};

const InstructionSet& instruction_set_named(std::string_view name) {
  const auto* found = std::ranges::find(kInstructionSets, name, &InstructionSet::name);
  if (found == kInstructionSets.end()) fail("there is no instruction set called {:?}", name);
  return *found;
}

Machine own_instructions() {
#ifdef __x86_64__
  __builtin_cpu_init();
  Machine found = Machine::named(__builtin_cpu_supports("x86-64-v4")   ? "x86-64-v4"
                                 : __builtin_cpu_supports("x86-64-v3") ? "x86-64-v3"
                                 : __builtin_cpu_supports("x86-64-v2") ? "x86-64-v2"
                                                                       : "x86-64");
  found.multiplies_pairs = found.vector_bytes == 64 && __builtin_cpu_supports("avx512bf16");
  return found;
#else
  return Machine::named("aarch64");
#endif
}

/// Linux knows the part of the last cache that a core can use, where the processor tells of the whole socket's.
void read_caches(Machine& machine) {
  for (int index = 0;; ++index) {
    const auto file = [&](const char* name) {
      return std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/{}", index, name));
    };
    int level = 0;
    std::int64_t kilobytes = 0;
    std::string type;
    if (!(file("level") >> level) || !(file("size") >> kilobytes) || !(file("type") >> type)) return;
    // A virtual machine may claim anything, and shares the last cache with others.
    const auto within = [&](std::int64_t least, std::int64_t most) { return std::clamp(kilobytes, least, most) << 10; };
    if (level == 1 && type == "Data") machine.l1_bytes = within(32, 128);
    if (level == 2) machine.l2_bytes = within(256, 2 << 10);
    if (level == 3) machine.l3_bytes = within(8 << 10, 64 << 10);
  }
}

}  // namespace

const Machine& Machine::host() {
  static const Machine own = [] {
    Machine found = own_instructions();
    read_caches(found);
    return found;
  }();
  return own;
}

Machine Machine::named(std::string_view instruction_set) {
  return {std::string(instruction_set), instruction_set_named(instruction_set).vector_bytes};
}

Machine Machine::chosen() {
  const std::string setting = text_setting("cpu_target");
  if (setting.empty()) return host();
  Machine lesser = named("x86-64-v3");
  if (setting != "avx2" || !host().runs_code_for(lesser))
    fail(R"(the setting cpu_target is "{}", but must be empty or, on a processor that has it, "avx2")", setting);
  read_caches(lesser);
  return lesser;
}

bool Machine::runs_code_for(const Machine& other) const {
  const InstructionSet& own = instruction_set_named(instruction_set);
  const InstructionSet& needed = instruction_set_named(other.instruction_set);
  return own.family == needed.family && own.level >= needed.level && (multiplies_pairs || !other.multiplies_pairs);
}

}  // namespace ramie::detail
