#include "plugins/gpu/chain.h"

#include <bit>

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kLeastAdjacentLanes = 8;  // They fill a sector of memory.
constexpr int64_t kLeastTurnsOfALane = 4;   // With fewer, combining the lanes costs more than it saves.
constexpr double kMostUnwatchedSteps = 1 << 16;

int64_t power_above(int64_t x) { return static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(x))); }

/// How many accesses leap as the innermost loop that is `reduced`, or not, turns.
int64_t leaps_along(const Kernel& kernel, bool reduced) {
  size_t loop = kernel.extents.size();
  while (loop > 0 && (kernel.reduced[loop - 1] != reduced || kernel.extents[loop - 1] == 1)) --loop;
  if (loop-- == 0) return INT64_MAX;
  const auto leaps = [&](const Affine& address) { return std::abs(address.steps[loop]) > 1; };
  return std::ranges::count_if(kernel.body,
                               [&](const Instruction& x) { return x.kind == x.load && leaps(x.address); }) +
         std::ranges::count_if(kernel.stores, [&](const Store& x) { return !x.combiner && leaps(x.address); });
}

double most_steps(const Statement& statement) {
  double steps = 1;
  for (const Levels* body : bodies_of(statement)) {
    for (const Block& level : *body) {
      for (const StatementPtr& inner : level) steps = std::max(steps, most_steps(*inner));
    }
  }
  const auto* loop = std::get_if<Loop>(&statement.action);
  return !loop ? steps : loop->condition == kNoVar ? steps * static_cast<double>(loop->length) : INFINITY;
}

}  // namespace

bool may_not_end(const Statement& statement) { return most_steps(statement) > kMostUnwatchedSteps; }

ProductLoops::ProductLoops(const Kernel& kernel) {
  std::array<Mask, 2> moved;
  for (const size_t side : {0, 1}) {
    factors[side].resize(kernel.body.size());
    factors[side][kernel.body.back().operands[side]] = true;
    moved[side].resize(kernel.extents.size());
    for (size_t i = kernel.body.size(); i-- > 0;) {
      if (!factors[side][i]) continue;
      const Instruction& instruction = kernel.body[i];
      for (const size_t operand : instruction.operands) factors[side][operand] = true;
      for (size_t loop = 0; loop < instruction.address.steps.size(); ++loop)
        moved[side][loop] = moved[side][loop] || instruction.address.steps[loop] != 0;
    }
  }
  for (int64_t loop = 0; loop < std::ssize(kernel.extents); ++loop)
    (kernel.reduced[loop] ? inner : !moved[1][loop] ? rows : moved[0][loop] ? batch : columns).push_back(loop);
}

Spread::Spread(const Statement& leaf, int64_t items, int64_t threads) {
  if (leaf.reduces() && !leaf.is_ordered() && leaf.turns > 2 * kLeastTurnsOfALane) {
    const Kernel& kernel = leaf.nest()->kernel;
    are_adjacent = leaps_along(kernel, true) < leaps_along(kernel, false);
    lanes = std::max(threads / power_above(items), are_adjacent ? kLeastAdjacentLanes : 1);
    lanes = std::min({lanes, power_above(leaf.turns / kLeastTurnsOfALane), threads});
  }
  passes = ceil_div(items * lanes, threads);
  turns = ceil_div(leaf.turns, lanes);
  busy = lanes > 1 && !are_adjacent ? threads : std::min(threads, ceil_div(items * lanes, 32) * 32);
}

}  // namespace ramie::detail::gpu
