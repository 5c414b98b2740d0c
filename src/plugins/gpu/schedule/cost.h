#pragma once

#include "plugins/gpu/chain.h"
#include "ramie/detail/function_ref.h"

// A model of time, in a multiprocessor's cycles. It only has to rank schedules.

namespace ramie::detail::gpu {

inline constexpr double kLaunchTime = 4000;  ///< From the end of one kernel of a graph to the next being in full swing.

double time_in_rows(const Chain& chain, const Values& values, const Gpu& gpu);

/// Of a loop or a branch whose statements the host launches.
double time_from_the_host(const Statement& statement, FunctionRef<double(const StatementPtr&)> time_of_leaf);

struct Tiling {
  Tile tile;
  int64_t splits, groups;
  size_t shared_bytes;
  double time;
};
/// Nothing if it is no product or no tile fits.
std::optional<Tiling> best_tiling(const Statement& statement, const Gpu& gpu, bool may_split = false);

}  // namespace ramie::detail::gpu
