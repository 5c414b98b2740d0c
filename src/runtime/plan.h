#pragma once

#include <variant>

#include "core/ir/program.h"

// What a compiled program does, as plain data.

namespace ramie::detail {

struct Step;

/// Steps over numbered buffers: first the arguments (inputs and then outputs), then temporaries in an arena for each
/// kind of memory.
struct Plan {
  struct Temporary {
    size_t offset;
    size_t bytes;
    MemoryKind memory = MemoryKind::device;
    RAMIE_FIELDS(offset, bytes, memory);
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
  RAMIE_FIELDS(inputs, argument_bytes, temporaries, arena_bytes, steps, donors, cost, host_arena_bytes, argument_memory,
               handles, handle_inputs);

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
    RAMIE_FIELDS(function);
  };
  /// A precompiled kernel of the back end, or a collective.
  struct Library {
    struct View {
      Type type;
      Shape strides = {};  ///< Empty if row-major.
      int64_t offset = 0;  ///< In elements.
      RAMIE_FIELDS(type, strides, offset);
    };
    Operation op;
    std::vector<View> views;
    SourceLocation where;
    bool in_background = false;  ///< For a collective: it need not end before the next `Wait`.
    RAMIE_FIELDS(op, views, where, in_background);
  };
  struct Wait {};
  struct Copy {
    size_t bytes;
    MemoryKind source = MemoryKind::device;
    MemoryKind target = source;
    RAMIE_FIELDS(bytes, source, target);
  };
  /// An argument of a scan's body whose stack is in host memory. The body uses two slots in turn.
  struct Stream {
    size_t argument;
    /// In the arena. On an accelerator they are buffers of their own, as two queues must not write one at once.
    std::optional<std::array<size_t, 2>> slots = {};
    RAMIE_FIELDS(argument, slots);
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
    RAMIE_FIELDS(primitive, constants, carries, length, reverse, runs, workers, plans, streams, condition_offset);

    int64_t position(int64_t step) const { return reverse ? length - 1 - step : step; }
  };

  /// For the profile, as in `Launch`.
  struct Label {
    std::vector<std::string> ops, shapes = {};
    SourceLocation where = {nullptr, 0};
    double operations = 0, bytes = 0;
    RAMIE_FIELDS(ops, shapes, where, operations, bytes);
  };

  std::variant<Generated, Library, Wait, Copy, Control> action;
  std::vector<size_t> buffers = {};
  Label label = {};
  std::vector<size_t> offsets = {};  ///< Into each buffer, in bytes. Empty if all are zero.
  RAMIE_FIELDS(action, buffers, label, offsets);
};

}  // namespace ramie::detail
