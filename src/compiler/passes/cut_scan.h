#pragma once

#include <optional>

#include "compiler/passes/cuts.h"

namespace ramie::detail {

/// A scan whose carries have independent rows along their first axis, as under `vmap` or in a recurrent network, can
/// take each block of rows through all its steps. A carry that only adds up over the rows must start from zeros.
std::optional<Cut> cut_of_scan(const Dataflow& flow, const Node& scan, int64_t threads);

/// The body for one block.
ProgramPtr scan_body_for(const Operation& scan, const Cut& cut, Fraction block, int64_t threads);

}  // namespace ramie::detail
