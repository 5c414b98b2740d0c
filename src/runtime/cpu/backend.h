#pragma once

#include "runtime/device.h"

namespace ramie::detail {

DeviceState& cpu_device(int id);
DeviceState& default_device();

namespace cpu {

/// The back end that all CPU devices share.
Backend& backend();

/// Runs an operation for which the compiler generates no code. `tensors` are the operands and then the results.
void run_precompiled(const Operation& op, std::span<const Tensor> tensors);

}  // namespace cpu
}  // namespace ramie::detail
