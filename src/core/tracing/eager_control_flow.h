#pragma once

#include "core/tracing/array_data.h"

namespace ramie::detail {

/// Runs an operation that owns sub-programs, outside any trace. Calls and host regions are compiled, and the rest
/// is interpreted.
Arrays run_higher_order(const Operation& op, Arrays operands);

}  // namespace ramie::detail
