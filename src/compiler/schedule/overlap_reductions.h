#pragma once

#include "compiler/fusion/task.h"

namespace ramie::detail {

/// Lets reductions over devices go on beside the tasks that follow, up to the first that needs one or communicates:
///   r = all_reduce(x); y = matmul(a, b); z = r * y   becomes   start r; y = matmul(a, b); wait; z = r * y
/// The wait reads the operands and results, so that their memory is kept until then.
void overlap_reductions(Schedule& schedule);

}  // namespace ramie::detail
