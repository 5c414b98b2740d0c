#pragma once

#include <memory>
#include <span>

#include "ir/program.h"
#include "runtime/memory.h"

namespace ramie::detail {

struct Executable;
struct TableCall;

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

/// What a kind of device provides.
class Backend : public Allocator {
 public:
  virtual const char* kind() const = 0;

  /// Runs a first-order primitive by its precompiled kernel. `tensors` are the operands and then the result.
  virtual void run(const Operation& op, const Tensors& tensors) = 0;

  /// The same for an operation on embedding tables, which not every kind of device holds.
  virtual void run_on_tables(const Operation& op, const Tensors& tensors, const TableCall& call);

  /// The last `separate` results share their memory with no input and no other result. It is tuned for so many
  /// threads.
  virtual std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads) = 0;
};

/// Roughly how many simple operations on an element running `op` takes. `tensors` are the operands and then the result.
int64_t estimate_cost(const Operation& op, const Tensors& tensors);

}  // namespace ramie::detail
