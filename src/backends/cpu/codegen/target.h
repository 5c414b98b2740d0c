#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/codegen/loop_nest.h"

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

struct NamedKernel {
  std::string name;
  const Kernel* kernel;
  LoopNest nest;
};

/// An object file with a function for each kernel. Threads may call this at the same time.
std::string emit_object(const Target& target, std::span<const NamedKernel> kernels);

/// LLVM needs this before it emits or loads any code.
void register_targets();

/// Takes ownership of a string from LLVM.
std::string take_message(char* message);

}  // namespace ramie::detail::cpu
