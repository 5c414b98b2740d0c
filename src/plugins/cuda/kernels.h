#pragma once

#include "plugins/cuda/commands.h"

namespace ramie::detail::cuda {

/// Compiles kernels for one GPU, and remembers them, in memory and on disk.
class Kernels {
 public:
  explicit Kernels(const Context& context) : context_(context) {}

  /// Those that are new are compiled in parallel.
  std::vector<std::shared_ptr<const Callee>> load(const std::vector<gpu::Source>& sources);

 private:
  const Context& context_;
  Cache<std::string, std::shared_ptr<const Callee>> loaded_{4096};
};

}  // namespace ramie::detail::cuda
