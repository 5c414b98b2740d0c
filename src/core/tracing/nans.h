#pragma once

#include "core/base/settings.h"
#include "core/tracing/array_data.h"

// The setting `debug_nans`. A NaN is reported where it is made, and only if it reaches a result: code often makes one
// in the branch that `where` does not take.

namespace ramie::detail {

bool is_running_watched();
inline bool watches_for_nans() { return settings().debug_nans.load(std::memory_order_relaxed) && is_running_watched(); }

/// Throws if a result has a NaN, and no operand has.
void require_no_new_nan(const Operation& op, std::span<const Array> operands, std::span<const Array> results);

/// Gives what `run` does, which is the program's results. If they have a NaN, it goes through the program for the node
/// that made it.
Arrays watched(const Program& program, const Arrays& inputs, FunctionRef<Arrays()> run);

/// The same for work that cannot be repeated node by node, or should not be: the error names it as a whole.
Arrays watched_from_outside(std::span<const Array> operands, FunctionRef<Arrays()> run);

/// For a composite whose steps make NaNs that it then drops.
Array watched_as_one(std::initializer_list<Array> operands, const auto& run) {
  return watches_for_nans() ? watched_from_outside(operands, [&] { return Arrays{run()}; })[0] : run();
}

}  // namespace ramie::detail
