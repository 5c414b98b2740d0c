#pragma once

#include "plugins/cuda/context.h"
#include "runtime/collectives/transport.h"

namespace ramie::detail::cuda {

/// Not a maximum or a minimum, since NCCL's drop a NaN.
bool nccl_can_carry(const Request& request);

/// For each member in turn, its request and its GPU.
void start_collective(std::span<const Request* const> all, const std::vector<const Context*>& contexts);

}  // namespace ramie::detail::cuda
