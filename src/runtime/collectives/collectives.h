#pragma once

#include "runtime/collectives/transport.h"

namespace ramie::detail {

/// Does one member's part of a collective primitive, as requests to `carry`. `tensors` are the operands and the result.
void run_collective(const Operation& op, const Tensors& tensors, size_t member, DeviceState& device, int queue_id,
                    FunctionRef<void(Request)> carry);

}  // namespace ramie::detail
