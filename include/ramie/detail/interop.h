#pragma once

#include <functional>

#include "ramie/array.h"

// What the binding to another language needs, beyond the type-erased transforms.

namespace ramie::detail {

bool is_traced(const Array& x);
/// Whether reading its value would lose a derivative.
bool has_derivative(const Array& x);

/// As `Array::span`, whatever the dtype.
const void* export_elements(const Array& x, SourceLocation where);

/// The same where they are, on a CUDA device, once they have been computed.
const void* export_device_elements(const Array& x, SourceLocation where);

/// The dtype, and whether it is weak, of an operation on all these.
std::pair<DType, bool> result_type(const std::vector<Array>& arrays);

/// As `astype`, with a result that may be weak.
Array with_dtype(const Operand& x, DType dtype, bool weak);

/// One Threefry-2x32 block for each pair of uint64s, which have their first word in the high half.
Array threefry(const Operand& key, const Operand& counter);

/// The same values. What is computed from them is not merged with earlier work, and waits until all of them exist.
std::vector<Array> behind_barrier(const std::vector<Array>& values);

/// Elements that last until the call that they are passed to returns.
struct HostView {
  DType dtype;
  Shape shape;
  const void* elements;
};

/// An array on another library's memory on a CUDA device, once the work in that library's stream has ended. `owner`
/// keeps it alive.
Array share_with_device(const HostView& view, std::shared_ptr<const void> owner, std::uintptr_t stream,
                        SourceLocation where);

/// As `debug::print`, but the line is `printer`'s to write. That may run on any thread, and must not use arrays.
void print_with(std::function<void(const std::vector<HostView>&)> printer, const std::vector<Array>& values,
                SourceLocation where);

/// Waits for the queued work that has effects, unless a gate holds it back.
void wait_for_effects();
/// From now on every loop fails, so that a process need not wait at its end for results that nothing can read.
void cancel_loops();

/// Sets a function that the user's threads call now and then while they wait or loop. If it throws, the wait ends with
/// that exception, and the loops that are running on queues fail.
void set_interrupt_check(void (*check)());

/// Stands for the mesh that a binding has made this thread's default. A trace serves only under the same.
std::int64_t& default_mesh_id();

}  // namespace ramie::detail
