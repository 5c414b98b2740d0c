#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/base/interrupt.h"
#include "ramie/memory_report.h"
#include "runtime/backend.h"
#include "runtime/device.h"
#include "runtime/machine.h"
#include "runtime/machine_code.h"
#include "runtime/plan.h"

namespace ramie::detail {

/// Generated code: does tasks [begin, end) on the buffers.
using KernelFunction = void (*)(void* const* buffers, int64_t begin, int64_t end);

/// How such a function is called.
struct Tasks {
  int64_t count = 1;
  int64_t cost = 1;  ///< Of each.
  bool polls = false;
  RAMIE_FIELDS(count, cost, polls);
};

/// Generated code on an accelerator.
class Launchable {
 public:
  virtual ~Launchable() = default;
  virtual void launch(std::span<void* const> buffers, int queue_id) const = 0;
};

/// The last buffer of a function that polls. Now and then it gives that to `poll`, and returns if it is then stopped.
struct LoopWatch {
  bool stopped = false;
  InterruptWatch* watch;
  std::exception_ptr reason = {};
};
void poll(LoopWatch* loop) noexcept;

class Rank;

/// The arenas of one call.
struct Workspace {
  std::shared_ptr<Lease> device, host;
};

/// A compiled program: code and a plan. It owns no array memory, so calls may overlap.
struct Executable {
  struct Function {
    std::shared_ptr<const LoadedCode> code;
    size_t index = 0;  ///< Among that code's entries.
    Tasks tasks = {};
    KernelFunction entry = code ? reinterpret_cast<KernelFunction>(code->entry(index)) : nullptr;
    std::shared_ptr<const Launchable> on_accelerator = {};  ///< In place of all that.
  };

  Plan plan;
  std::vector<Function> functions;
  /// For each of the program's outputs, the argument that holds it: an input that is returned as it is, or an output.
  std::vector<size_t> results;
  Machine machine;      ///< That its functions are for.
  std::string listing;  ///< The steps and kernels, as text.
  MemoryReport memory;
  bool only_launches = false;  ///< It is for an accelerator, and the host need not wait at any point of it.
  /// The inputs that it packs at each call and, if there are any, the program after its passes.
  Mask packed_inputs = {};
  ProgramPtr optimized = {};

  /// Runs to its end, on the calling thread and the pool. `arguments` are the plan's. A program for a mesh needs a
  /// rank.
  void run(DeviceState& device, void* const* arguments, int queue_id, Rank* rank = nullptr,
           Workspace workspace = {}) const;
  /// For a call that must not fail for want of it later. Calls that wait in one `queue` share theirs.
  Workspace lease_workspace(DeviceState& device, const Queue* queue = nullptr) const;
  /// Runs in arenas that the caller has. On an accelerator it only starts the work.
  void run_in(DeviceState& device, void* const* arguments, std::byte* arena, std::byte* host_arena,
              int queue_id = 0) const;
};

}  // namespace ramie::detail
