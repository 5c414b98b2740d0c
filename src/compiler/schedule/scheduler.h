#pragma once

#include "compiler/fusion/fusion.h"
#include "compiler/memory/arena.h"

namespace ramie::detail {

/// The source of one generated function. Only the target that it is for knows what is in it.
struct Code {
  virtual ~Code() = default;

  std::string text;  ///< Equal ones, and only those, have equal text.
  double cost = 0;
  double operations = 0, bytes = 0;  ///< For the profile, if they are known.
  bool may_not_end = false;          ///< It has a loop that Ctrl-C must be able to stop.
};

/// How one kind of target runs statements of the loop IR.
class Scheduler {
 public:
  virtual FusionLimits fusion_limits() const = 0;

  /// Turns the fuser's tasks into launches, adding values to `sizes`. What it leaves is for the runtime to drive.
  /// Work that is recomputed to save memory must not start early, so with any the tasks keep their order.
  virtual void schedule(const Program& program, Schedule& schedule, std::vector<Footprint>& sizes,
                        bool recomputes) const = 0;

 protected:
  ~Scheduler() = default;
};

/// An accelerator's part in compiling. Host regions are none of its business.
class Accelerator : public Scheduler {
 public:
  /// The passes that suit it.
  virtual ProgramPtr prepare(const Program& program) const = 0;
  /// The most terms of a reduction that should go into one result.
  virtual int64_t longest_reduction(const Shape& shape, const Shape& axes) const = 0;
  virtual std::vector<Executable::Function> generate(const std::vector<CodePtr>& codes) const = 0;

 protected:
  ~Accelerator() = default;
};

}  // namespace ramie::detail
