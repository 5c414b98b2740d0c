#pragma once

#include "core/tracing/array_data.h"

namespace ramie::detail {

/// Runs a first-order operation on arrays of one device. It gives the result, or no array for an effect.
Array run_first_order(const Operation& op, std::span<const Array> operands);

}  // namespace ramie::detail
