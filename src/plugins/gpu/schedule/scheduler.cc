#include "plugins/gpu/schedule/scheduler.h"

#include "core/base/interrupt.h"
#include "plugins/gpu/render/render.h"
#include "plugins/gpu/schedule/cost.h"
#include "plugins/gpu/schedule/work.h"

namespace ramie::detail::gpu {
namespace {

constexpr size_t kMostOvertaken = 48;
constexpr size_t kMostStatements = 64;
constexpr int64_t kLargestLaunch = 16'000;   // In simple operations.
constexpr size_t kMostEarlyBytes = 1 << 20;  // Of work that starts early only to share a launch.
constexpr double kLongestNeighbour =
    25 * kLaunchTime;  // Longer work gains nothing by company, and its memory lives longer.
constexpr double kSavedTraffic = 1.15;

bool conflicts(const std::vector<Access>& some, const std::vector<Access>& others) {
  return std::ranges::find_first_of(some, others, loops::conflict) != some.end();
}

bool uses(const std::vector<Access>& accesses, Var value) {
  return std::ranges::count(accesses, value, &Access::value) > 0;
}

/// The launch that is being filled.
class OpenLaunch {
 public:
  explicit OpenLaunch(const Layouts& layouts) : layouts_(layouts) {}

  bool feeds(const Work& work) const {
    return std::ranges::any_of(work_, [&](const Work& own) { return conflicts(own.accesses, work.accesses); });
  }
  bool multiplies(Var value) const {
    return std::ranges::any_of(work_, [&](const Work& own) {
      return own.statement->nest() && own.statement->nest()->is_product && uses(own.accesses, value);
    });
  }

  /// Joins the work to the chains that it depends on, or gives it one of its own, unless a later launch is faster.
  bool try_to_add(const Work& work) {
    const Chain alone = layouts_.best({work.statement});
    if (work_.empty()) return add(work, {}, alone);
    if (work_.size() == kMostStatements || size_ + work.statement->size > kLargestLaunch) return false;
    const Mask is_before = mask_of(chains_, [&](const Chain& chain) {
      return std::ranges::any_of(chain.statements,
                                 [&](const StatementPtr& each) { return conflicts(each->accesses, work.accesses); });
    });
    Block statements;
    double before = 0;
    int64_t groups = 0;
    for (const Chain& chain : filter(chains_, is_before))
      statements = concat(statements, chain.statements), before = std::max(before, chain.time), groups += chain.groups;
    statements.push_back(work.statement);
    const bool is_only_chain = !any(~is_before);
    const Chain joined = layouts_.best(statements, is_only_chain ? 0 : chains_[0].threads);

    // A chain that is narrowed to few groups is slow for whatever might join it later.
    const bool narrows = 4 * joined.groups < std::min(groups, layouts_.gpu.units);
    const double apart =
        (before + alone.time) * (before > 0 ? kSavedTraffic : 1) + (narrows ? kLaunchTime / 4 : kLaunchTime);
    if (joined.time > apart ||
        (before == 0 && std::max(alone.time, chains_[0].time) > kLongestNeighbour && joined.time > kLaunchTime))
      return false;
    std::set<Var> buffers = joined.global;
    for (const Chain& chain : filter(chains_, ~is_before)) buffers.insert(chain.global.begin(), chain.global.end());
    return buffers.size() < layouts_.gpu.most_buffers && add(work, is_before, joined);
  }

  /// `born` are the values that earlier tasks have written, and the inputs.
  Task close(std::set<Var>& born) const {
    Task task;
    std::set<Var> slices;
    for (const Work& work : work_) {
      for_each_within(*work.statement, [&](const Statement& each) {
        for (const Loop::Slice& slice :
             each.action.index() == 2 ? std::get<Loop>(each.action).slices : std::vector<Loop::Slice>())
          slices.insert(slice.value);
      });
      if (!task.where.file) task.where = work.task.where;
      for (const Primitive op : work.task.ops) {
        if (op == Primitive::matmul || op == Primitive::convolution || std::ranges::count(task.ops, op) == 0)
          task.ops.push_back(op);
      }
    }
    // In the order of their use, so that launches that do the same have the same text. To the memory planner a value
    // that is only updated here is one that is read.
    std::set<Var> listed = slices;
    for (const Chain& chain : chains_) {
      for (const StatementPtr& statement : chain.statements) {
        for (const Access& access : statement->accesses) {
          if (chain.global.contains(access.value) && listed.insert(access.value).second)
            (born.contains(access.value) ? task.reads : task.writes).push_back(access.value);
        }
      }
    }
    for (const Work& work : work_) {
      for (const auto& [read, written] : work.task.in_place) {
        if (born.contains(read) && std::ranges::count(task.writes, written) > 0 &&
            is_last_to_read(work.statement, read, written))
          task.in_place.emplace_back(read, written);
      }
    }
    born.insert(task.writes.begin(), task.writes.end());
    task.launches = {grid_of(chains_, concat(task.reads, task.writes), layouts_.values, layouts_.gpu)};
    return task;
  }

 private:
  bool add(const Work& work, const Mask& replaced, const Chain& chain) {
    if (any(replaced)) chains_ = filter(chains_, ~replaced);
    chains_.push_back(chain);
    work_.push_back(work);
    size_ += work.statement->size;
    return true;
  }

  /// Whether, of all the launch, only the group that overwrites a row has read it, and before the statement's level.
  bool is_last_to_read(const StatementPtr& writer, Var value, Var written) const {
    for (const Chain& chain : chains_) {
      const bool is_own = std::ranges::count(chain.statements, writer) > 0;
      if (is_own && chain.replicated.contains(written)) return false;
      bool is_earlier = is_own;
      for (const Block& level : chain.levels) {
        is_earlier = is_earlier && std::ranges::count(level, writer) == 0;
        for (const StatementPtr& other : level) {
          for (const Access& access : other == writer ? std::vector<Access>() : other->accesses) {
            if (access.value != value) continue;
            const auto keeps_to_rows = [&](const Access& each) {
              return each.value != value || each.rows % chain.rows == 0;
            };
            if (!is_earlier || chain.tile || (chain.rows > 1 && (!other->is_leaf() || chain.is_replicated(*other))) ||
                !keeps_to_rows(access) || !std::ranges::all_of(writer->accesses, keeps_to_rows))
              return false;
          }
        }
      }
    }
    return true;
  }

  const Layouts& layouts_;
  std::vector<Chain> chains_;
  std::vector<Work> work_;
  int64_t size_ = 0;
};

/// Whether it must keep its place, for the host's sake.
bool is_driven_by_host(const Work& work) { return work.task.node || work.task.timing != Task::Timing::in_turn; }

/// Fills a launch from the front of the work. What does not fit waits for a later one, and may be overtaken.
OpenLaunch fill_launch(std::list<Work>& pending, const Layouts& layouts, const Program& program, bool keeps_order) {
  OpenLaunch launch(layouts);
  std::vector<Access> overtaken;
  size_t count = 0;
  for (auto next = pending.begin();
       next != pending.end() && !is_driven_by_host(*next) && count <= (keeps_order ? 0 : kMostOvertaken);) {
    poll_for_interrupt();
    size_t bytes = 0;
    for (const Access& access : next->accesses)
      bytes += access.mode == Access::read ? 0 : layouts.values.bytes(access.value);
    // A weight that is updated while another statement still reads it could not be donated.
    const bool spoils_donation = std::ranges::any_of(next->task.in_place, [&](const auto& pair) {
      return input_position(program, pair.first) >= 0 && std::ranges::count(program.outputs(), pair.second) > 0 &&
             (uses(overtaken, pair.first) || launch.multiplies(pair.first));
    });
    if (next->statement && !conflicts(overtaken, next->accesses) && !spoils_donation &&
        (count == 0 || bytes <= kMostEarlyBytes || launch.feeds(*next)) && launch.try_to_add(*next)) {
      next = pending.erase(next);
    } else {
      overtaken = concat(std::move(overtaken), next++->accesses);
      ++count;
    }
  }
  return launch;
}

}  // namespace

FusionLimits GpuScheduler::fusion_limits() const {
  return {.most_buffers = gpu_.most_buffers, .most_picks = kMostUnsortedPicks};
}

void GpuScheduler::schedule(const Program& program, Schedule& schedule, std::vector<Footprint>& sizes,
                            bool recomputes) const {
  Values values(sizes);
  std::list<Work> pending = work_of(std::exchange(schedule.tasks, {}), values, gpu_);
  Layouts layouts{values, gpu_};
  for (const Work& work : pending) layouts.uses.add(work.accesses);
  for (const Var value : schedule.outputs) layouts.uses.add({{value, Access::read}});

  std::set<Var> born(program.inputs().begin(), program.inputs().end());
  while (!pending.empty()) {
    if (pending.front().statement) {
      schedule.tasks.push_back(fill_launch(pending, layouts, program, recomputes).close(born));
    } else {
      const Task& task = schedule.tasks.emplace_back(std::move(pending.front().task));
      born.insert(task.writes.begin(), task.writes.end());
      pending.pop_front();
    }
  }
}

// Along rows a whole group can share a result. Down columns a few threads do, and the rest take other columns.
int64_t GpuScheduler::longest_reduction(const Shape& shape, const Shape& axes) const {
  const int64_t results = product(pick(shape, other_axes(std::ssize(shape), axes)));
  if (product(part(shape, axes.back() + 1)) == 1) return gpu_.threads * (results < gpu_.units ? 32 : 256);
  return product(shape) <= 128 * gpu_.threads || results >= gpu_.units * gpu_.threads / 4 ? 2048 : 256;
}

}  // namespace ramie::detail::gpu
