#pragma once

#include "plugins/gpu/gpu.h"

namespace ramie::detail::gpu {

/// Cuts a program into as few launches as pay. A launch is chains that are independent of each other, side by side.
class GpuScheduler : public Accelerator {
 public:
  explicit GpuScheduler(const Gpu& gpu) : gpu_(gpu) {}

  ProgramPtr prepare(const Program& program) const override;
  int64_t longest_reduction(const Shape& shape, const Shape& axes) const override;
  FusionLimits fusion_limits() const override;
  void schedule(const Program& program, Schedule& schedule, std::vector<Footprint>& sizes,
                bool recomputes) const override;

 protected:
  ~GpuScheduler() = default;

 private:
  Gpu gpu_;
};

}  // namespace ramie::detail::gpu
