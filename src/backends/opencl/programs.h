#pragma once

#include "backends/opencl/context.h"
#include "backends/opencl/dialect.h"
#include "base/cache.h"

namespace ramie::detail::opencl {

/// A kernel that has been built.
class DeviceKernel {
 public:
  DeviceKernel(Context& context, Owned<cl_kernel> handle, size_t group)
      : context_(context), handle_(std::move(handle)), group_(group) {}

  /// Starts at least so many work-items. The rest are the arguments that `kernel_text` declares.
  void launch(int64_t items, std::span<void* const> buffers, Sizes numbers, int queue_id) const;

 private:
  Context& context_;
  Owned<cl_kernel> handle_;
  size_t group_;
  mutable std::mutex arguments_mutex_;  ///< They belong to the kernel, and not to a launch.
};

/// Builds kernels for one device, and remembers them, in memory and on disk.
class Programs {
 public:
  explicit Programs(Context& context);

  const Dialect& dialect() const { return dialect_; }
  /// Those that are new go into one program, since a build has a large fixed cost.
  std::vector<std::shared_ptr<const DeviceKernel>> kernels(const std::vector<std::string>& texts);
  std::shared_ptr<const DeviceKernel> kernel(const std::string& text) { return kernels({text})[0]; }

 private:
  Owned<cl_program> build(const std::string& source) const;
  /// Null if the driver no longer takes it.
  Owned<cl_program> load(const std::string& binary) const;

  Context& context_;
  Dialect dialect_;
  std::string options_;
  std::string driver_;  ///< All that a binary depends on, besides its source.
  Cache<std::string, std::shared_ptr<const DeviceKernel>> built_{4096};
};

}  // namespace ramie::detail::opencl
