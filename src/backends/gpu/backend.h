#pragma once

#include <array>

#include "backends/gpu/plug_in.h"
#include "backends/gpu/schedule/scheduler.h"
#include "base/interrupt.h"
#include "compiler/code_generator.h"

namespace ramie::detail::gpu {

inline constexpr int kStreamCount = kQueueCount + 1;

/// All that accelerators share. A driver adds memory, copies and launches.
class GpuBackend : public Backend, CodeGenerator {
 public:
  std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads) final;
  /// Stops the loops that it waits for, if there is an interrupt.
  void wait(Awaited what, int queue_id) final;

 protected:
  GpuBackend(const Gpu& gpu, Host host);

  /// An int that the host can set while a kernel reads it.
  struct Flag {
    std::atomic<int>* on_host;
    void* on_device;
  };

  virtual std::vector<std::shared_ptr<const Launchable>> load(const std::vector<const Grid*>& grids) const = 0;
  virtual Flag stop_flag(int queue_id) const = 0;
  /// Sends off all that has been launched, and says whether it has ended.
  virtual bool is_idle(int queue_id) = 0;
  virtual void wait_for(Awaited what, int queue_id) = 0;

 private:
  class Stoppable;

  Machine machine(int64_t threads) const final;
  std::vector<Executable::Function> generate(const std::vector<Code>& codes) const final;

  GpuScheduler scheduler_;
  const CodeGenerator& host_;
  std::array<std::mutex, kStreamCount> stopping_;
};

}  // namespace ramie::detail::gpu
