#pragma once

#include "core/base/cache.h"
#include "plugins/gpu/gpu.h"
#include "plugins/opencl/context.h"

namespace ramie::detail::opencl {

/// A kernel that has been built.
class BuiltKernel final : public gpu::Loaded {
 public:
  BuiltKernel(Context& context, Owned<cl_kernel> handle, size_t group)
      : context_(context), handle_(std::move(handle)), group_(group) {}

  void launch(int64_t groups, std::span<void* const> buffers, std::span<const int64_t> numbers,
              int queue_id) const override;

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

  /// Those that are new go into one program, since a build has a large fixed cost.
  std::vector<std::shared_ptr<const gpu::Loaded>> kernels(const std::vector<gpu::Source>& sources);

 private:
  Owned<cl_program> build(const std::string& source) const;
  /// Null if the driver no longer takes it.
  Owned<cl_program> load(const std::string& binary) const;

  Context& context_;
  std::string prelude_;
  DType widest_;  ///< Of its floats.
  std::string options_;
  std::string driver_;  ///< All that a binary depends on, besides its source.
  Cache<std::string, std::shared_ptr<const gpu::Loaded>> built_{4096};
};

}  // namespace ramie::detail::opencl
