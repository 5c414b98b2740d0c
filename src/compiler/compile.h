#pragma once

#include "compiler/kernel.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// What a back end gives the compiler.
class CodeGenerator {
 public:
  /// A function for each kernel.
  virtual std::vector<Executable::Function> generate(const std::vector<Kernel>& kernels) = 0;

 protected:
  ~CodeGenerator() = default;
};

std::shared_ptr<const Executable> compile(const Program& program, CodeGenerator& generator);

}  // namespace ramie::detail
