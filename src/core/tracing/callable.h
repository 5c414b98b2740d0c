#pragma once

#include "core/tracing/mesh_call.h"

namespace ramie::detail {

/// Programs that compute the same share one executable.
std::shared_ptr<const Executable> compile_once(const ProgramPtr& program, size_t separate, int64_t threads,
                                               Backend& backend, bool has_libraries = true);

/// A program to be run as native code, which is compiled at the first call.
class Callable {
 public:
  /// The last `separate` results can be written into buffers.
  explicit Callable(ProgramPtr program, size_t separate = 0) : program_(std::move(program)), separate_(separate) {}

  /// What a device runs for these arguments, which may be placeholders.
  std::shared_ptr<const Executable> executable_for(const Arrays& captured, const Arrays& arguments) const;

  /// The results may take the memory of an argument that is the only handle to it, but not if the call throws. The
  /// arguments marked in `donated` are first made so, by ending all other handles. If a check can fail, nothing is
  /// overwritten, and they end only once it has passed.
  ///
  /// An argument may be the cell of a buffer. `targets` are those, if defined, that the last results go into. Such a
  /// result is returned undefined.
  Arrays operator()(const Arrays& captured, Arrays& arguments, const Mask& donated = {},
                    const Arrays& targets = {}) const;

 private:
  /// For a CPU. That of an accelerator is kept by the program.
  const std::shared_ptr<const Executable>& compiled() const;
  std::shared_ptr<const Executable> compiled_for(const DeviceState& accelerator) const;
  bool is_on_mesh(const Arrays& captured, const Arrays& arguments) const;
  Arrays call_on_device(const Arrays& captured, const Arrays& arguments, const Arrays& targets,
                        bool& has_started) const;

  ProgramPtr program_;
  size_t separate_;
  mutable std::mutex compiling_;
  mutable std::atomic<bool> is_compiled_ = false;
  mutable std::shared_ptr<const Executable> executable_;
  mutable MeshCalls on_meshes_;
};

/// Runs one operation as a compiled program.
Arrays run_compiled(const Operation& op, std::span<const Array> operands, const Mask& donated = {});

/// From so many elements, a compilation is repaid within a few calls of anything that takes several passes.
inline constexpr int64_t kLeastCompiledSize = 1 << 16;

/// `work()`, a composite operation on `size` elements. Outside any trace a large one is compiled as a whole.
Array fused_if_large(int64_t size, FunctionRef<Array()> work);

}  // namespace ramie::detail
