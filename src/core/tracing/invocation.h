#pragma once

#include "core/tracing/devices.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// The arrays of one call on one device. See `Callable` for what they are.
struct DeviceCall {
  const Program& program;
  const Site& site;
  const Arrays &captured, &arguments, &targets;
  std::span<const Array> packed = {};
};

/// Binds their storage to the plan's arguments, and runs or queues the executable as one job. `has_started` is set
/// once an argument may have been overwritten.
Arrays invoke(const std::shared_ptr<const Executable>& executable, const DeviceCall& given, bool& has_started);

}  // namespace ramie::detail
