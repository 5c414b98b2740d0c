#pragma once

#include <optional>

#include "compiler/lowering.h"
#include "ramie/detail/function_ref.h"

// A budget is met here rather than by the transforms, since only the planner knows what a program really keeps, and
// only the whole program says what else is alive.

namespace ramie::detail {

/// Plans the program with the least recomputation found that keeps its working memory on the device within its budgets.
/// Its calls have been inlined. Throws if nothing fits. `plan` also takes how many times smaller than usual the blocks
/// of rows are.
Lowered fit_to_budget(const ProgramPtr& program, FunctionRef<Lowered(const Program&, int64_t)> plan);

/// The least budget whose backward pass starts at or inside the node.
std::optional<size_t> budget_of(const Node& node);

/// Where a scan stacks values for one that runs back over them, keeps only the carries at the start of each segment:
///   ys = scan(f); scan(g, ys)   becomes   starts = scan(scan(f)); scan({ ys = scan(f); scan(g, ys) }, starts)
/// With a greater `depth` the inner pair is cut in turn. The last steps stay as they are, while that fits in `room`,
/// which is lowered by what they take.
ProgramPtr segment_scans(const Program& program, int depth, size_t& room);

/// Cuts the forward pass where few bytes cross, and computes each segment again when the backward pass reaches it. The
/// cuts have the least sum of their bytes and `weight` times those of the largest segment. The values that cost most
/// for their size are kept too, while they fit in `room`.
ProgramPtr recompute_segments(const Program& program, double weight, size_t room);

}  // namespace ramie::detail
