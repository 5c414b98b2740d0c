#pragma once

#include "array/array_data.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// A program to be run as native code, which is compiled at the first call.
class Callable {
 public:
  explicit Callable(ProgramPtr program) : program_(std::move(program)) {}

  /// Programs that compute the same share one executable.
  const std::shared_ptr<const Executable>& compiled(Backend& backend) const;

  /// The results may take the memory of an argument that is the only handle to it, but not if the call throws. The
  /// arguments marked in `donated` are first made so, by ending all other handles.
  Arrays operator()(const Arrays& captured, Arrays& arguments, const Mask& donated = {}) const;

 private:
  ProgramPtr program_;
  mutable std::mutex compiling_;
  mutable std::atomic<bool> is_compiled_ = false;
  mutable std::shared_ptr<const Executable> executable_;
};

}  // namespace ramie::detail
