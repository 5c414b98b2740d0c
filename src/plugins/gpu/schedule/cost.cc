#include "plugins/gpu/schedule/cost.h"

namespace ramie::detail::gpu {
namespace {

constexpr double kFarLatency = 400, kNearLatency = 40, kBarrierLatency = 30, kShuffleLatency = 25;
constexpr double kBytesPerCycle = 24;  // From the second-level cache to one multiprocessor.
constexpr double kGroupStart = 40;
constexpr double kGuessedSteps = 100;  // Of a while_loop.
constexpr int64_t kLoadsInFlight = 4, kSectorElements = 8;
constexpr int64_t kResidentThreads = 1024, kResidentGroups = 16, kResidentBytes = 160 << 10;

double real(auto count) { return static_cast<double>(count); }

/// What one group takes if it is alone, and how long it keeps its multiprocessor from the others.
struct Time {
  double latency = 0, issue = 0;

  void add(Time other, double times = 1) { latency += other.latency * times, issue += other.issue * times; }

  double of_grid(int64_t groups, int64_t threads, size_t shared_bytes, const Gpu& gpu) const {
    const int64_t fitting = kResidentBytes / std::max<int64_t>(static_cast<int64_t>(shared_bytes), 1);
    const int64_t resident = std::min({kResidentThreads / threads, kResidentGroups, fitting});
    const int64_t each = ceil_div(groups, gpu.units);
    const auto [less, more] =
        std::minmax({latency * real(ceil_div(each, resident)), (issue + kGroupStart) * real(each)});
    return more + less / 4;
  }
};

struct RowModel {
  const Chain& chain;
  const Values& values;
  std::set<Var> written;

  Time of_leaf(const Statement& leaf, const Spread& spread, bool repeats) const {
    const double turns = real(chain.items_of(leaf)) * real(leaf.turns);
    // Where only a few neighbouring threads read neighbouring columns, most of what they fetch is wasted.
    const bool has_columns = spread.lanes > 1 && !spread.are_adjacent && leaf.items >= kSectorElements;
    const double waste = has_columns ? std::max(1.0, real(kSectorElements * spread.lanes) / real(chain.threads)) : 1;
    double far_bytes = 0;
    bool waits = false;
    for (const Access& access : leaf.accesses) {
      const size_t bytes = values.bytes(access.value);
      const bool stays_cached = repeats && !written.contains(access.value) && bytes < kResidentBytes;
      if (stays_cached || (chain.shared.contains(access.value) && access.mode == Access::read)) continue;
      waits = waits || access.mode == Access::read;
      const double share = access.rows % chain.rows == 0 ? real(chain.rows_per_group) / real(chain.rows) : 1;
      far_bytes += chain.global.contains(access.value) ? std::min(real(bytes) * share, 8 * turns) : 0;
    }
    const int64_t rounds = !leaf.nest() || leaf.is_ordered() ? spread.passes * spread.turns
                           : leaf.reduces() ? spread.passes * ceil_div(spread.turns, 2 * kLoadsInFlight)
                                            : ceil_div(spread.passes, kLoadsInFlight);
    const double combining = spread.lanes == 1 ? 0 : kShuffleLatency * std::log2(real(spread.lanes));
    const double own_turns = real(spread.passes) * real(spread.turns);
    return {real(rounds) * (waits ? kFarLatency * waste : kNearLatency) + 2 * own_turns * real(leaf.cost) +
                real(spread.passes) * combining,
            own_turns * real(spread.busy) / 32 * (real(leaf.cost) / 4 + (real(leaf.accesses.size()) - 1) * waste) +
                waste * far_bytes / kBytesPerCycle};
  }

  /// The leaves of a level go to different warps, as far as there are any.
  Time of_levels(const Levels& levels, bool repeats) const {
    Time total;
    for (const Block& level : levels) {
      double longest = 0, shared_out = 0;
      for (const StatementPtr& statement : level) {
        if (!statement->is_leaf()) {
          total.add(of_control(*statement, repeats));
          continue;
        }
        const Spread spread(*statement, chain.items_of(*statement), chain.threads);
        const Time own = of_leaf(*statement, spread, repeats);
        longest = std::max(longest, own.latency);
        shared_out += own.latency * real(spread.busy) / real(chain.threads);
        total.issue += own.issue;
      }
      total.add({std::max(longest, shared_out) + kBarrierLatency + real(chain.threads) / 16, real(chain.threads) / 32});
    }
    return total;
  }

  Time of_control(const Statement& statement, bool repeats) const {
    const auto* loop = std::get_if<Loop>(&statement.action);
    const std::vector<const Levels*> bodies = bodies_of(statement);
    const double times = !loop                       ? 1 / real(bodies.size())
                         : loop->condition == kNoVar ? real(loop->length)
                                                     : kGuessedSteps;
    Time total;
    for (const Levels* body : bodies) total.add(of_levels(*body, repeats || loop), times);
    return total;
  }
};

}  // namespace

double time_in_rows(const Chain& chain, const Values& values, const Gpu& gpu) {
  RowModel model{chain, values, {}};
  for (const StatementPtr& statement : chain.statements) {
    for (const Access& access : statement->accesses) {
      if (access.mode != Access::read) model.written.insert(access.value);
    }
  }
  return model.of_levels(chain.levels, false).of_grid(chain.groups, chain.threads, chain.shared_bytes, gpu);
}

double time_from_the_host(const Statement& statement, FunctionRef<double(const StatementPtr&)> time_of_leaf) {
  constexpr double kRoundTrip = 25'000;  // To learn a condition.
  constexpr size_t kLevelsInALaunch = 3;
  double step = 0;
  for (const Levels* body : bodies_of(statement)) {
    step += kLaunchTime * real(ceil_div(std::ssize(*body), kLevelsInALaunch));
    for (const Block& level : *body) {
      double longest = 0;
      for (const StatementPtr& inner : level)
        longest = std::max(longest, inner->is_leaf() ? time_of_leaf(inner) : time_from_the_host(*inner, time_of_leaf));
      step += longest;
    }
  }
  const auto* loop = std::get_if<Loop>(&statement.action);
  if (!loop) return kRoundTrip + step / real(bodies_of(statement).size());
  return loop->condition == kNoVar ? step * real(loop->length) : (kRoundTrip + step) * kGuessedSteps;
}

std::optional<Tiling> best_tiling(const Statement& statement, const Gpu& gpu, bool may_split) {
  const int64_t most_loads = gpu.threads == 1 ? 32 : 12;  // Of a thread, for one stretch of the sum.
  constexpr int64_t kResults = Tile::kSide * Tile::kSide;
  const Nest* nest = statement.nest();
  if (!nest || !nest->is_product) return {};
  const ProductLoops loops(nest->kernel);
  const auto turns = [&](const Shape& which) { return product(pick(nest->kernel.extents, which)); };
  const auto word = static_cast<int64_t>(itemsize(nest->kernel.body.back().dtype));

  std::optional<Tiling> best;
  const auto consider = [&](Tile tile, int64_t splits) {
    const int64_t loads = (tile.rows + tile.columns) * tile.depth / gpu.threads;
    const auto shared_bytes = static_cast<size_t>(
        word * std::max((tile.rows + tile.columns + 2 * Tile::kSide) * tile.depth, gpu.threads * kResults));
    if (loads > most_loads || std::min(tile.rows, tile.columns) * tile.depth < gpu.threads ||
        shared_bytes > gpu.shared_bytes)
      return;
    const int64_t groups = splits * turns(loops.batch) * ceil_div(turns(loops.rows), tile.rows) *
                           ceil_div(turns(loops.columns), tile.columns);
    const double instructions = real(tile.depth / tile.slices * (kResults + 4) + loads * (6 + statement.cost / 2));
    const double issue = instructions * real(gpu.threads) / 128;
    Time time{2 * kFarLatency, 200};
    time.add({std::max(issue, kFarLatency) + 4 * kBarrierLatency, issue},
             real(ceil_div(turns(loops.inner), splits * tile.depth)));
    const double total =
        time.of_grid(groups, 2 * gpu.threads, shared_bytes, gpu) + (splits > nest->splits ? kLaunchTime : 0);
    if (!best || total < best->time) best = {tile, splits, groups, shared_bytes, total};
  };
  for (const int64_t rows : {64, 32, 128, 16, 8, 4}) {
    for (const int64_t columns : {64, 32, 128, 16, 8, 4}) {
      const int64_t slices = gpu.threads * kResults / (rows * columns);
      for (int64_t depth = 16 * slices; slices > 0 && depth >= 4 * slices; depth /= 2) {
        consider({rows, columns, slices, depth}, nest->splits);
        for (int64_t splits = 2; may_split && 2 * splits * depth <= turns(loops.inner) && splits <= 256; splits *= 2)
          consider({rows, columns, slices, depth}, splits);
      }
    }
  }
  return best;
}

}  // namespace ramie::detail::gpu
