#pragma once

#include <variant>

#include "compiler/kernel.h"
#include "compiler/routine.h"
#include "compiler/scheduler.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// What the passes need to know of the processor.
struct Machine {
  int64_t threads;
  int64_t vector_bytes;
  int64_t tile_bytes;                      ///< Of a row in the widest register tile of a matrix product.
  bool multiplies_pairs;                   ///< Whether one instruction adds multiply_pairs to a sum.
  const Scheduler* accelerator = nullptr;  ///< If there is one, the rest describes its host.
  int64_t block_bytes = 64 << 10;  ///< Of the largest value in a block of rows: several fit in a core's own cache.
};

/// The source of one generated function. Equal ones, and only those, have equal text.
struct Code {
  std::variant<Kernel, Routine, std::shared_ptr<const DeviceKernel>> source;
  std::string text;
};

/// What a back end gives the compiler.
class CodeGenerator {
 public:
  virtual Machine machine(int64_t threads) const = 0;
  virtual std::vector<Executable::Function> generate(const std::vector<Code>& codes) const = 0;

 protected:
  ~CodeGenerator() = default;
};

}  // namespace ramie::detail
