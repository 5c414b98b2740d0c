#pragma once

#include "runtime/device.h"

namespace ramie::detail {

/// An address, and the place that it is in.
struct Location {
  DeviceState& place;
  void* data;
};

/// Copies now. The profile shows it as a transfer or, within one place, as a launch.
void copy_now(Location source, Location target, size_t bytes, int queue_id);

}  // namespace ramie::detail
