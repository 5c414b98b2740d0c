#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/interrupt.h"
#include "ramie/memory_report.h"
#include "runtime/backend.h"
#include "runtime/device.h"

namespace ramie::detail {

/// Generated code: does tasks [begin, end) on the buffers.
using KernelFunction = void (*)(void* const* buffers, int64_t begin, int64_t end);

/// Generated code on an accelerator.
class Launchable {
 public:
  virtual ~Launchable() = default;
  virtual void launch(std::span<void* const> buffers, int queue_id) const = 0;
};

/// The last buffer of a routine. Now and then the routine gives it to `poll`, and returns if it is then stopped.
struct RoutineWatch {
  bool stopped = false;
  InterruptWatch* watch;
  std::exception_ptr reason = {};
};
void poll(RoutineWatch* routine) noexcept;

struct Step;
class Teammate;

/// Steps over numbered buffers: first the arguments (inputs and then outputs), then temporaries in an arena for each
/// kind of memory.
struct Plan {
  struct Temporary {
    size_t offset;
    size_t bytes;
    MemoryKind memory = MemoryKind::device;
  };

  size_t inputs = 0;
  std::vector<size_t> argument_bytes;
  std::vector<Temporary> temporaries;
  size_t arena_bytes = 0;
  std::vector<Step> steps;
  /// For each output, the inputs whose memory it can be written into, the best first.
  std::vector<SmallVector<size_t, 4>> donors;
  int64_t cost = 0;
  size_t host_arena_bytes = 0;
  std::vector<MemoryKind> argument_memory = {};
  std::vector<size_t> handles = {};  ///< The arguments that are results, and hold handles.
  std::vector<size_t> handle_inputs = {};

  size_t bytes_of(size_t buffer) const {
    return buffer < argument_bytes.size() ? argument_bytes[buffer] : temporaries[buffer - argument_bytes.size()].bytes;
  }
};

/// A step with no more buffers than this keeps their list on the stack.
inline constexpr size_t kMostBuffersOnStack = 512;

/// What a plan does, in order. A step's buffers are its operands and then its results.
struct Step {
  struct Generated {
    size_t function;  ///< An index into the executable's functions.
  };
  /// A whole loop as one generated function.
  struct Routine {
    size_t function;
  };
  /// A precompiled kernel of the back end, or a collective.
  struct Library {
    struct View {
      Type type;
      Shape strides = {};  ///< Empty if row-major.
      int64_t offset = 0;  ///< In elements.
    };
    Operation op;
    std::vector<View> views;
    SourceLocation where;
    bool in_background = false;  ///< For a collective: it need not end before the next `Wait`.
  };
  struct Wait {};
  struct Copy {
    size_t bytes;
    MemoryKind source = MemoryKind::device;
    MemoryKind target = source;
  };
  /// An argument of a scan's body whose stack is in host memory. The body uses two slots in turn.
  struct Stream {
    size_t argument;
    /// In the arena. On an accelerator they are buffers of their own, as two queues must not write one at once.
    std::optional<std::array<size_t, 2>> slots = {};
  };
  /// A cond, scan, while_loop or host region. A loop's body overwrites its carries, which live in the step's results.
  /// The step's last two buffers are the arenas of its plans, of which the first has a part for each worker.
  struct Control {
    Primitive primitive;
    size_t constants = 0;
    size_t carries = 0;
    int64_t length = 0;
    bool reverse = false;
    int64_t runs = 0;     ///< As in `attr::Scan`.
    int64_t workers = 1;  ///< The most threads that share the runs.
    std::vector<Plan> plans = {};
    std::vector<Stream> streams = {};
    size_t condition_offset = 0;  ///< Where in the arena a while_loop's condition goes.

    int64_t position(int64_t step) const { return reverse ? length - 1 - step : step; }
  };

  std::variant<Generated, Routine, Library, Wait, Copy, Control> action;
  std::vector<size_t> buffers = {};
  std::vector<Primitive> ops = {};  ///< For the profile.
};

/// The arenas of one call.
struct Workspace {
  std::shared_ptr<Lease> device, host;
};

/// A compiled program: code and a plan. It owns no array memory, so calls may overlap.
struct Executable {
  struct Function {
    KernelFunction entry;
    int64_t tasks;
    int64_t task_cost;
    std::shared_ptr<const void> code;                       ///< Keeps `entry` loaded.
    std::shared_ptr<const Launchable> on_accelerator = {};  ///< In place of all that.
  };

  Plan plan;
  std::vector<Function> functions;
  /// For each of the program's outputs, the argument that holds it: an input that is returned as it is, or an output.
  std::vector<size_t> results;
  std::string listing;  ///< The steps and kernels, as text.
  MemoryReport memory;
  bool only_launches = false;  ///< It is for an accelerator, and the host need not wait at any point of it.

  /// Runs to its end, on the calling thread and the pool. `arguments` are the plan's. A program for a mesh needs a
  /// teammate.
  void run(DeviceState& device, void* const* arguments, int queue_id, Teammate* mate = nullptr,
           Workspace workspace = {}) const;
  /// For a call that must not fail for want of it later. Calls that wait in one `queue` share theirs.
  Workspace lease_workspace(DeviceState& device, const Queue* queue = nullptr) const;
  /// Runs in arenas that the caller has. On an accelerator it only starts the work.
  void run_in(DeviceState& device, void* const* arguments, std::byte* arena, std::byte* host_arena,
              int queue_id = 0) const;
};

}  // namespace ramie::detail
