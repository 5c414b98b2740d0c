#pragma once

#include "compiler/loops/loop_ir.h"
#include "compiler/schedule/scheduler.h"

namespace ramie::detail::cpu {

/// One generated function. A leaf's buffers are its accesses, and threads share its tasks. A loop runs on one thread,
/// with all that is within it.
struct Function final : Code {
  /// Where a loop keeps a value. One with no buffer is on the stack, or is a slice of a scan.
  struct Home {
    size_t bytes;
    std::optional<size_t> buffer = {};
    size_t offset = 0;
    bool in_registers = false;  ///< It only goes to memory when something there needs it.
    bool is_constant = false;
  };

  loops::StatementPtr statement;
  Tasks tasks;
  int64_t size = 0;  ///< Roughly its instructions.

  // For a loop.
  std::map<Var, Home> homes;
  size_t buffer_count = 0;
  int64_t longest_unrolled = 0;  ///< For `is_unrolled`.
  int64_t steps_per_poll = 1;
};

struct Standalone;

/// The interface of the plug-in "llvm".
class CodeGenerator {
 public:
  /// With an entry for each function. Threads may call it at the same time.
  virtual MachineCode compile(std::span<const Function* const> functions, const Machine& machine) const = 0;
  /// An ELF object.
  virtual std::string compile(const Standalone& library, const Machine& machine) const = 0;

 protected:
  ~CodeGenerator() = default;
};

}  // namespace ramie::detail::cpu
