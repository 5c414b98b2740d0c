#pragma once

#include "ramie/detail/function_ref.h"
#include "runtime/device.h"

namespace ramie::detail {

/// An address, and the place that it is in.
struct Location {
  DeviceState& place;
  void* data;
};

/// The profile shows a copy as a transfer or, within one place, as a launch.
void copy_now(Location source, Location target, size_t bytes, int queue_id);
/// The same within a device and its host, where an accelerator need not have finished.
void start_copy(Location source, Location target, size_t bytes, int queue_id);

/// Calls `start`, and waits for what it has started. It does so even after a failure, since the memory that the work
/// uses is about to be given back.
void run_to_end(Backend& backend, int queue_id, FunctionRef<void()> start);

/// Reads a place's memory, after the work that was started on that queue.
void download(DeviceState& place, void* target, const void* source, size_t bytes, int queue_id);

}  // namespace ramie::detail
