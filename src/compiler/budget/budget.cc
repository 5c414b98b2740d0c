#include "compiler/budget/budget.h"

#include "compiler/passes/rewriter.h"
#include "core/base/error.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

/// How much to recompute. A zero leaves that part alone.
struct Strategy {
  int scan_depth;
  double segment_weight;
  int64_t shrinking = 1;  ///< Of the blocks of rows.
};

// The cheapest first. Fusion stores only a part of a segment's values, and the weights are guesses at that part.
constexpr Strategy kStrategies[] = {{0, 0},   {1, 0},   {0, 0.5},  {1, 0.5},   {1, 0.125},  {1, 2},
                                    {2, 0.5}, {3, 0.5}, {0, 0, 4}, {0, 0, 16}, {1, 0.5, 16}};
constexpr int kTriesAtFilling = 3;

std::optional<size_t> lesser(std::optional<size_t> a, std::optional<size_t> b) { return !a || (b && *b < *a) ? b : a; }

std::optional<size_t> least_budget(const Program& program) {
  if (!program.uses(Primitive::budget)) return {};
  std::optional<size_t> least;
  for (const Node& node : program.nodes()) least = lesser(least, budget_of(node));
  return least;
}

ProgramPtr without_budgets(const Program& program) {
  return prune(*Rewriter::rewrite(program, [](Rewriter& r, const Operation& op, const Vars& operands) {
    return op.primitive == Primitive::budget ? Vars{operands[0]} : r.keep(op, operands);
  }));
}

ProgramPtr candidate(ProgramPtr program, Strategy strategy, size_t room) {
  if (strategy.scan_depth > 0) program = segment_scans(*program, strategy.scan_depth, room);
  if (strategy.segment_weight > 0) program = recompute_segments(*program, strategy.segment_weight, room);
  return without_budgets(*program);
}

}  // namespace

std::optional<size_t> budget_of(const Node& node) {
  if (const auto* budget = std::get_if<attr::Budget>(&node.op.attributes); budget && budget->backward)
    return budget->bytes;
  std::optional<size_t> least;
  for (const ProgramPtr& inner : node.op.programs) least = lesser(least, least_budget(*inner));
  return least;
}

Lowered fit_to_budget(const ProgramPtr& program, FunctionRef<Lowered(const Program&, int64_t)> plan) {
  const size_t budget = least_budget(*program).value_or(SIZE_MAX);
  size_t least = SIZE_MAX;
  std::vector<std::pair<ProgramPtr, int64_t>> tried;
  const auto attempt = [&](Strategy strategy, size_t room) -> std::optional<Lowered> {
    const ProgramPtr next = candidate(program, strategy, room);
    if (std::ranges::any_of(tried, [&](const auto& earlier) {
          return earlier.second == strategy.shrinking && *earlier.first == *next;
        }))
      return {};
    tried.emplace_back(next, strategy.shrinking);
    Lowered lowered = plan(*next, strategy.shrinking);
    least = std::min(least, lowered.executable.plan.arena_bytes);
    return lowered.executable.plan.arena_bytes <= budget ? std::optional(std::move(lowered)) : std::nullopt;
  };
  for (const Strategy strategy : kStrategies) {
    std::optional<Lowered> sparing = attempt(strategy, 0);
    if (!sparing) continue;
    size_t room = budget - sparing->executable.plan.arena_bytes;
    for (int turn = 0; turn < kTriesAtFilling && tried.size() > 1; ++turn, room /= 2) {
      if (std::optional<Lowered> fuller = attempt(strategy, room)) return *std::move(fuller);
    }
    return *std::move(sparing);
  }
  fail("no recomputation was found that fits a budget of {} bytes of working memory; the least that would is {}",
       budget, least);
}

}  // namespace ramie::detail
