#pragma once

#include "array/array_data.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// A program to be run as native code, which is compiled at the first call.
class Callable {
 public:
  /// The last `separate` results can be written into buffers.
  explicit Callable(ProgramPtr program, size_t separate = 0) : program_(std::move(program)), separate_(separate) {}

  /// Programs that compute the same share one executable.
  const std::shared_ptr<const Executable>& compiled(Backend& backend) const;

  /// The results may take the memory of an argument that is the only handle to it, but not if the call throws. The
  /// arguments marked in `donated` are first made so, by ending all other handles.
  ///
  /// An argument may be the cell of a buffer. `targets` are those, if defined, that the last results go into. Such a
  /// result is returned undefined.
  Arrays operator()(const Arrays& captured, Arrays& arguments, const Mask& donated = {},
                    const Arrays& targets = {}) const;

 private:
  ProgramPtr program_;
  size_t separate_;
  mutable std::mutex compiling_;
  mutable std::atomic<bool> is_compiled_ = false;
  mutable std::shared_ptr<const Executable> executable_;
};

}  // namespace ramie::detail
