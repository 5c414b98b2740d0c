#pragma once

#include <filesystem>

#include "runtime/executable.h"

namespace ramie::detail {

/// A function for the CPU as plain data: all that the runtime needs to call it in another process.
struct Module {
  struct Function {
    size_t code, index;
    Tasks tasks;
    RAMIE_FIELDS(code, index, tasks);
  };

  std::string instruction_set;
  bool multiplies_pairs = false;
  std::vector<MachineCode> code;
  std::vector<Function> functions;
  Plan plan;
  std::vector<size_t> results;
  std::vector<std::string> constants;  ///< The bytes of the plan's first inputs.
  std::vector<Type> inputs, outputs;
  bool on_calling_thread = true;
  RAMIE_FIELDS(instruction_set, multiplies_pairs, code, functions, plan, results, constants, inputs, outputs,
               on_calling_thread);

  /// With the code and the plan, and no constants or signature yet.
  static Module of(const Executable& executable);
  /// Throws if it is for another processor.
  Executable load() const;
};

/// As a file holds it, with a version and a checksum. Throws if a step calls into this process, as a callback does.
std::string encode(const Module& module);
/// Throws if the bytes are damaged, or are no module.
Module decode_module(std::string_view bytes);

/// Its code alone, in the same form.
std::string encode(const MachineCode& code);
MachineCode decode_code(std::string_view bytes);

}  // namespace ramie::detail
