#pragma once

#include "compiler/arena.h"
#include "compiler/task.h"

namespace ramie::detail {

/// One launch on an accelerator. Only its back end knows what is in it.
struct DeviceKernel {
  virtual ~DeviceKernel() = default;

  std::string text;  ///< Equal kernels, and only those, have equal text.
  double cost = 0;
  bool may_not_end = false;  ///< It has a loop that Ctrl-C must be able to stop, so the host watches it.
};

/// An accelerator's part in compiling. Host regions are none of its business.
class Scheduler {
 public:
  /// The passes that suit it.
  virtual ProgramPtr prepare(const Program& program) const = 0;
  /// The most terms of a reduction that should go into one result.
  virtual int64_t longest_reduction(const Shape& shape, const Shape& axes) const = 0;
  /// That a kernel can be given.
  virtual size_t most_buffers() const = 0;
  /// Turns the fuser's tasks into launches, adding values to `sizes`. What it leaves is for the runtime to drive.
  /// Work that is recomputed to save memory must not start early, so with any the tasks keep their order.
  virtual void schedule(const Program& program, Schedule& schedule, std::vector<Footprint>& sizes,
                        bool recomputes) const = 0;

 protected:
  ~Scheduler() = default;
};

}  // namespace ramie::detail
