#pragma once

#include "backends/opencl/programs.h"
#include "compiler/kernel.h"

// The primitives that the compiler does not fuse. None is given an empty result.

namespace ramie::detail::opencl {

/// Where they run.
struct Launcher {
  Context& context;
  Programs& programs;
  int queue_id;

  const Dialect& dialect() const { return programs.dialect(); }
  void launch(const Kernel& kernel, const Tensors& tensors) const;
  /// A body for `kernel_text`, of which so many work-items run.
  void launch(int64_t items, const std::vector<void*>& buffers,
              const std::vector<std::pair<std::string_view, int64_t>>& numbers, const std::string& body) const;
};

void matmul(const Launcher& on, const Tensors& tensors);
void convolution(const Launcher& on, const attr::Convolution& how, const Tensors& tensors);
void concatenate(const Launcher& on, int64_t axis, const Tensors& tensors);
void next_after(const Launcher& on, const Tensors& tensors);
void scatter(const Launcher& on, const attr::Scatter& how, const Tensors& tensors);
void cumulative(const Launcher& on, const attr::Cumulative& how, const Tensors& tensors);
void argsort(const Launcher& on, const attr::Argsort& how, const Tensors& tensors);

}  // namespace ramie::detail::opencl
