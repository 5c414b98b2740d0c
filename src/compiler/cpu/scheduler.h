#pragma once

#include "compiler/schedule/scheduler.h"
#include "runtime/machine.h"

namespace ramie::detail::cpu {

/// Each outermost statement becomes a function. Threads share a nest's tasks, and a loop in which none is worth sharing
/// is compiled whole.
class Scheduler final : public detail::Scheduler {
 public:
  explicit Scheduler(const Machine& machine) : machine_(machine) {}

  FusionLimits fusion_limits() const override;
  void schedule(const Program& program, Schedule& schedule, std::vector<Footprint>& sizes,
                bool recomputes) const override;

 private:
  const Machine& machine_;
};

}  // namespace ramie::detail::cpu
