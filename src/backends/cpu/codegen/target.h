#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/code_generator.h"

namespace ramie::detail::cpu {

/// A processor to generate code for.
struct Target {
  std::string triple;
  std::string cpu;
  std::string features;
  int vector_bytes;

  /// This machine's, or the lesser one that the setting `cpu_target` names.
  static Target host();
};

Machine machine_of(const Target& target, int64_t threads);

struct NamedCode {
  std::string name;
  const Code* code;
};

/// An object file with a function for each. Threads may call this at the same time.
std::string emit_object(const Target& target, std::span<const NamedCode> codes);

/// LLVM needs this before it emits or loads any code.
void register_targets();

}  // namespace ramie::detail::cpu
