#pragma once

#include <array>

#include "core/base/cache.h"
#include "core/base/interrupt.h"
#include "plugins/gpu/schedule/scheduler.h"

namespace ramie::detail::gpu {

inline constexpr int kStreamCount = kQueueCount + 1;

/// All that accelerators share. A driver adds memory, copies and launches.
class GpuBackend : public Backend, GpuScheduler {
 public:
  const Accelerator* scheduler() const final { return this; }
  /// Stops the loops that it waits for, if there is an interrupt.
  void wait(Awaited what, int queue_id) final;
  void for_each(int64_t items, const std::string& body, const Arguments& arguments, int queue_id) final;

 protected:
  explicit GpuBackend(const Gpu& gpu);

  /// An int that the host can set while a kernel reads it.
  struct Flag {
    std::atomic<int>* on_host;
    void* on_device;
  };

  virtual std::vector<std::shared_ptr<const Loaded>> load(const std::vector<Source>& sources) const = 0;
  /// Only if it `has_blas`.
  virtual std::shared_ptr<const Loaded> load_product(const Gemm& /*gemm*/) const { return nullptr; }
  virtual Flag stop_flag(int queue_id) const = 0;
  /// Sends off all that has been launched, and says whether it has ended.
  virtual bool is_idle(int queue_id) = 0;
  virtual void wait_for(Awaited what, int queue_id) = 0;

 private:
  class GridLaunch;

  std::vector<Executable::Function> generate(const std::vector<CodePtr>& codes) const final;

  int64_t threads_;
  Cache<std::string, std::shared_ptr<const Loaded>> written_{1024};
  std::array<std::mutex, kStreamCount> stopping_;
};

}  // namespace ramie::detail::gpu
