#pragma once

#include <array>

#include "backends/gpu/plug_in.h"
#include "backends/gpu/schedule/scheduler.h"
#include "base/cache.h"
#include "base/interrupt.h"
#include "compiler/code_generator.h"

namespace ramie::detail::gpu {

inline constexpr int kStreamCount = kQueueCount + 1;

/// A constant of a kernel that was written by hand.
struct Argument {
  /// The name of an array follows the type of its elements.
  Argument(const char* declared, const void* elements) : name(declared), value(const_cast<void*>(elements)) {}
  Argument(const char* declared, int64_t number) : name(declared), value(number) {}
  Argument(const char* declared, float number) : name(declared), value(number) {}
  Argument() = default;

  std::string_view name;
  std::variant<void*, int64_t, float> value;
};
using Arguments = std::vector<Argument>;

/// All that accelerators share. A driver adds memory, copies and launches.
class GpuBackend : public Backend, CodeGenerator {
 public:
  std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads) final;
  /// Stops the loops that it waits for, if there is an interrupt.
  void wait(Awaited what, int queue_id) final;
  void run_on_tables(const Operation& op, const Tensors& tensors, const TableCall& call) final;

  /// Starts a kernel that was written by hand, with a thread for each `item`.
  void for_each(int64_t items, const std::string& body, const Arguments& arguments, int queue_id);

 protected:
  GpuBackend(const Gpu& gpu, Host host);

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

  Machine machine(int64_t threads) const final;
  std::vector<Executable::Function> generate(const std::vector<Code>& codes) const final;

  int64_t threads_;
  Cache<std::string, std::shared_ptr<const Loaded>> written_{1024};
  GpuScheduler scheduler_;
  const CodeGenerator& host_;
  std::array<std::mutex, kStreamCount> stopping_;
};

}  // namespace ramie::detail::gpu
