#pragma once

#include "array/array_data.h"

namespace ramie::detail {

/// Runs an operation that owns sub-programs, outside any trace. Only `call` compiles: loops and branches are
/// interpreted.
Arrays run_higher_order(const Operation& op, Arrays operands);

}  // namespace ramie::detail
