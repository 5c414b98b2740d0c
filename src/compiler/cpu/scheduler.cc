#include "compiler/cpu/scheduler.h"

#include <set>

#include <fmt/format.h>
#include "compiler/cpu/loop_nest.h"
#include "compiler/cpu/sort.h"
#include "compiler/cpu/whole_loop.h"
#include "compiler/fusion/dataflow.h"
#include "compiler/loops/split_at_borders.h"
#include "compiler/loops/translate.h"

namespace ramie::detail::cpu {
namespace {

// A longer sum stalls. Where a pass has not widened it, a precompiled kernel looks for the few rows that need that.
constexpr FusionLimits kLimits = {.most_summed_picks = kLongestPlainSum};

constexpr int64_t kLongRow = 128, kShortRow = 16;  // The two choices of `Function::longest_unrolled`.
constexpr int64_t kWorthACall = 400;               // Instructions.

/// A first look at a loop, before anything is fused.
struct LoopEstimate {
  void add(const Operation& control) {
    for (const ProgramPtr& inner : control.programs) {
      for (const Node& node : inner->nodes()) {
        const Primitive primitive = node.op.primitive;
        const int64_t size = has_one_result(primitive) ? inner->type(node.outputs[0]).size() : 0;
        if (size <= kLongRow && !is_view(primitive)) unrolled += ceil_div(size, 8) * cost_of(primitive);
        kernels += !is_fusible(node) || primitive == Primitive::concatenate;
        ++nodes;
        add(node.op);
      }
    }
  }

  int64_t nodes = 0, kernels = 1;
  int64_t unrolled = 0;  ///< The instructions for its small values, if all are in registers.
};

class CpuPolicy final : public loops::Policy {
 public:
  CpuPolicy(const loops::Values& values, const Machine& machine) : values_(values), machine_(machine) {}

  void add_node(Task task, loops::Translator& into) override {
    if (task.node->op.primitive != Primitive::argsort) return into.leave(std::move(task));
    if (task.views.back().type.size() > 0) into.add({sort_walk(task, into.values)}, task);
  }

  std::optional<FusionLimits> limits_within(const Task& control) override {
    const auto has_code = [](const Program& program, const Node& node) {
      return node.op.primitive == Primitive::argsort ||
             (node.op.primitive == Primitive::scatter && kLimits.takes(program, node));
    };
    const Operation& op = control.node->op;
    if (op.primitive == Primitive::cond || !loops::can_be_statement(op, has_code)) return {};
    LoopEstimate estimate;
    estimate.add(op);
    if (estimate.nodes > 2 * kMostInstructions) return {};
    // Long runs of plain arithmetic gain little from registers, and compile sooner as loops.
    const bool is_short = estimate.unrolled <= std::min(kMostInstructions / 2, kWorthACall * estimate.kernels);
    FusionLimits limits = kLimits;
    limits.largest_unfused = longest_unrolled_ = is_short ? kLongRow : kShortRow;
    return limits;
  }

  bool keeps_whole(const loops::StatementPtr& control) override {
    std::optional<WholeLoop> whole = WholeLoop::of(control, values_, longest_unrolled_, machine_);
    if (whole) kept.emplace(control.get(), *std::move(whole));
    return whole.has_value();
  }

  loops::Levels arrange(const loops::Block& body) const override {
    loops::Levels in_order;
    for (const loops::StatementPtr& statement : body) in_order.push_back({statement});
    return in_order;
  }

  bool leaves_copy(size_t /*bytes*/, bool /*is_updated*/) const override { return true; }

  std::map<const loops::Statement*, WholeLoop> kept;

 private:
  const loops::Values& values_;
  const Machine& machine_;
  int64_t longest_unrolled_ = 0;
};

CodePtr function_for(const Kernel& kernel, bool multiplies, const Machine& machine) {
  const LoopNest nest = choose_loop_nest(kernel, machine);
  const auto function = std::make_shared<Function>();
  function->statement = std::make_shared<loops::Statement>(loops::Statement{loops::Nest{kernel}});
  function->tasks = {nest.tasks, nest.task_cost};
  function->size = looped_size(kernel, nest, machine);
  function->text = kernel.to_string();
  function->cost = static_cast<double>(product(kernel.extents)) * static_cast<double>(kernel.cost());
  if (multiplies) function->cost /= kProductGain;
  function->operations = kernel.operations();
  function->bytes = kernel.bytes();
  return function;
}

CodePtr function_for(const loops::StatementPtr& walk) {
  const auto function = std::make_shared<Function>();
  function->statement = walk;
  function->size = std::ssize(std::get<loops::Walk>(walk->action).code);
  function->tasks = {walk->items, walk->turns * walk->cost};
  function->text =
      fmt::format("  walk of {} items\n{}\n", walk->items, to_string(std::get<loops::Walk>(walk->action).code));
  function->cost = static_cast<double>(walk->items) * static_cast<double>(function->tasks.cost);
  return function;
}

/// The runtime adds where a part of a concatenation starts, so that parts of one shape share their code. One that lies
/// together needs none.
void copy_part(Kernel kernel, Task& task, const Machine& machine) {
  const size_t size = itemsize(kernel.body[0].dtype);
  kernel.for_each_address([&](Affine& address) { task.offsets.push_back(std::exchange(address.offset, 0) * size); });
  if (kernel.extents[0] == 1)
    task.copied_bytes = kernel.extents[1] * size;
  else
    task.launches = {function_for(kernel, false, machine)};
}

/// `born` are the values that earlier tasks have written. To the memory planner one that is updated is read.
void launch_leaf(const loops::StatementPtr& leaf, const std::set<Var>& born, Task& task, const Machine& machine) {
  const loops::Nest* nest = leaf->nest();
  const size_t buffers = nest ? nest->kernel.stores.back().buffer + 1 : leaf->accesses.size();
  for (const loops::Access& access : head(leaf->accesses, buffers))
    (access.mode == loops::Access::read || born.contains(access.value) ? task.reads : task.writes)
        .push_back(access.value);
  if (!nest) return task.launches.push_back(function_for(leaf));
  if (leaf->accesses.back().mode == loops::Access::part) return copy_part(nest->kernel, task, machine);
  for (const Kernel& piece : split_at_borders(nest->kernel))
    task.launches.push_back(function_for(piece, std::ranges::count(task.ops, Primitive::matmul) > 0, machine));
}

}  // namespace

FusionLimits Scheduler::fusion_limits() const { return kLimits; }

void Scheduler::schedule(const Program& /*program*/, Schedule& schedule, std::vector<Footprint>& sizes,
                         bool /*recomputes*/) const {
  loops::Values values(sizes);
  CpuPolicy policy(values, machine_);
  loops::Translator translator(values, policy);
  for (Task& task : std::exchange(schedule.tasks, {})) translator.add(std::move(task));
  std::set<Var> born;
  for (loops::Work& work : translator.work) {
    Task& task = schedule.tasks.emplace_back(std::move(work.task));
    if (work.statement && work.statement->is_leaf()) {
      launch_leaf(work.statement, born, task, machine_);
    } else if (work.statement) {
      const WholeLoop& whole = policy.kept.at(work.statement.get());
      task.launches = {whole.function};
      task.reads = whole.reads;
      task.writes = whole.writes;
    }
    born.insert(task.writes.begin(), task.writes.end());
  }
}

}  // namespace ramie::detail::cpu
