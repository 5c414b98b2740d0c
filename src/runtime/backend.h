#pragma once

#include <memory>
#include <span>

#include "core/ir/program.h"
#include "runtime/memory.h"

namespace ramie::detail {

class Accelerator;
struct Request;

/// An array as a kernel sees it.
struct Tensor {
  void* data;
  const Type* type;
  const Shape* strides = nullptr;  ///< In elements; null if row-major. Only the factors of a matmul may have them.

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  const Shape& shape() const { return type->shape; }
  DType dtype() const { return type->dtype; }
};

using Tensors = SmallVector<Tensor, 4>;

/// A point in the work that has been started on one of an accelerator's queues.
class Fence {
 public:
  virtual ~Fence() = default;
  /// Blocks until the device is past it, and throws if the work failed.
  virtual void wait() const = 0;
};

/// A constant of a kernel of `Backend::for_each`.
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

/// What a kind of device provides. On an accelerator, calls with a queue only start their work, in that queue's order.
class Backend : public Allocator {
 public:
  virtual const char* kind() const = 0;
  virtual std::string model() const { return kind(); }

  /// An accelerator's part in compiling.
  virtual const Accelerator* scheduler() const { return nullptr; }

  /// Where the host memory beside it comes from, if not from the host's own back end.
  virtual Allocator* host_allocator() { return nullptr; }

  /// Either address may be the host's.
  virtual void copy(void* target, const void* source, size_t bytes, int queue_id);
  virtual void clear(void* target, size_t bytes, int queue_id);

  /// `transfers` are the copies to and from the host.
  enum class Awaited : bool { transfers, everything };
  /// Sends off all that this thread has started, waits for that part of it, and throws if it failed.
  virtual void wait(Awaited /*what*/, int /*queue_id*/) {}

  /// Whether the device orders its queues itself, so that work can be started behind work that has not ended.
  virtual bool has_fences() const { return false; }
  virtual std::shared_ptr<const Fence> fence(int /*queue_id*/) { return nullptr; }
  /// Holds the queue back on the device.
  virtual void order_after(const Fence& /*fence*/, int /*queue_id*/) {}

  /// Whether accelerators of this kind can do the collective among themselves.
  virtual bool can_carry(const Request& /*request*/) const { return false; }
  /// Starts it for all the members at once, behind what each has sent off to its queue.
  virtual void carry(std::span<const Request* const> /*all*/) {}

  /// Whether another library's memory is on this device. If so it waits for that library's stream.
  virtual bool adopts(const void* /*address*/, std::uintptr_t /*stream*/) { return false; }

  /// Starts a library's own kernel on an accelerator, with a thread for each `item`. The body is in the C that GPUs
  /// share.
  virtual void for_each(int64_t /*items*/, const std::string& /*body*/, const Arguments& /*arguments*/,
                        int /*queue_id*/) {}
};

/// The interface of an accelerator's plug-in.
struct AcceleratorPlugIn {
  /// A back end for each device. They are never destroyed.
  std::vector<Backend*> (*backends)(Allocator& host_memory);
};

inline constexpr double kProductGain = 16;  ///< A matrix product runs that much nearer the processor's peak.

/// Roughly how many simple operations on an element running `op` takes. `tensors` are the operands and then the result.
int64_t estimate_cost(const Operation& op, const Tensors& tensors);

}  // namespace ramie::detail
