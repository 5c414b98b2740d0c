#include "compiler/lowering.h"

#include <fmt/ranges.h>

#include <map>

#include "compiler/cpu/scheduler.h"
#include "compiler/fusion/dataflow.h"
#include "compiler/fusion/fusion.h"
#include "compiler/memory/memory_planner.h"
#include "compiler/memory/report_memory.h"
#include "compiler/schedule/overlap_reductions.h"
#include "compiler/schedule/overlap_regions.h"
#include "compiler/schedule/stream_slices.h"
#include "runtime/backend.h"

namespace ramie::detail {
namespace {

constexpr double kGuessedSteps = 1000;        // Of a while_loop.
constexpr double kMostLaunchesAtOnce = 4096;  // More would hold up the caller.

int64_t capped(double cost) { return static_cast<int64_t>(std::min(cost, 1e18)); }

std::string describe(const Step& step) {
  if (const auto* kernel = std::get_if<Step::Generated>(&step.action)) return fmt::format("kernel{}", kernel->function);
  if (std::holds_alternative<Step::Wait>(step.action)) return "wait";
  return step.label.ops.empty() || std::holds_alternative<Step::Copy>(step.action) ? "copy" : step.label.ops[0];
}

std::string describe(const Plan& plan, const std::string& indent) {
  std::string text = fmt::format("{}plan of {} inputs, {} outputs and {} bytes of arena\n", indent, plan.inputs,
                                 plan.argument_bytes.size() - plan.inputs, plan.arena_bytes);
  for (const Step& step : plan.steps) {
    text += fmt::format("{}  {}({})\n", indent, describe(step), fmt::join(step.buffers, ", "));
    if (const auto* control = std::get_if<Step::Control>(&step.action)) {
      for (const Plan& inner : control->plans) text += describe(inner, indent + "    ");
    }
  }
  return text;
}

/// A generated kernel knows its work better.
Step::Label label_of(const Program& program, const Task& task) {
  Step::Label label{.where = task.where};
  for (const Primitive op : task.ops) label.ops.emplace_back(task.node ? task.node->op.name() : name_of(op));
  for (const Var value : concat(task.reads, task.writes)) {
    if (value >= program.var_count()) continue;
    label.shapes.push_back(to_string(program.type(value)));
    label.bytes += static_cast<double>(program.type(value).bytes());
  }
  if (task.node && task.node->op.primitive == Primitive::matmul)
    label.operations = 2 * static_cast<double>(task.views.back().type.size() * task.views[0].type.shape.back());
  return label;
}

/// How many times a node's sub-programs run.
double repeats_of(const Operation& op) {
  if (const auto* scan = std::get_if<attr::Scan>(&op.attributes)) return static_cast<double>(scan->length);
  return op.primitive == Primitive::while_loop ? kGuessedSteps : 1;
}

class Lowering {
 public:
  Lowering(const Target& target, bool recomputes)
      : threads_(target.threads), cpu_(target), accelerator_(target.accelerator), recomputes_(recomputes) {}

  Lowered run(const Program& program) {
    Planned whole = plan_for(program, {.shares_results = true});
    Executable& executable = lowered_.executable;
    executable.listing = describe(whole.plan, "") + executable.listing;
    executable.only_launches = accelerator_ && launches_in(whole.plan) <= kMostLaunchesAtOnce;
    executable.plan = std::move(whole.plan);
    executable.results = std::move(whole.results);
    return std::move(lowered_);
  }

 private:
  /// What a memory planner found.
  struct Planned {
    Plan plan;
    std::vector<size_t> results;
    std::vector<std::pair<size_t, size_t>> slices_in_place;
  };

  /// Infinite if the host has more to do than to start them.
  double launches_in(const Plan& plan) const {
    double count = plan.handles.empty() && plan.handle_inputs.empty() ? 0 : INFINITY;
    for (const Step& step : plan.steps) {
      const auto* kernel = std::get_if<Step::Generated>(&step.action);
      const auto* copy = std::get_if<Step::Copy>(&step.action);
      const auto* loop = std::get_if<Step::Control>(&step.action);
      if (kernel ? !lowered_.codes[kernel->function]->may_not_end
                 : copy && copy->source == MemoryKind::device && copy->target == MemoryKind::device)
        ++count;
      else if (loop && loop->primitive == Primitive::scan && loop->streams.empty())
        count += static_cast<double>(loop->length + 1) * launches_in(loop->plans[0]);
      else
        return INFINITY;
    }
    return count;
  }

  Planned plan_for(const Program& program, const Interface& interface) {
    const Scheduler& scheduler = accelerator_ ? *accelerator_ : static_cast<const Scheduler&>(cpu_);
    Schedule schedule = fuse(program, scheduler.fusion_limits());
    if (accelerator_) overlap_regions(program, schedule);
    overlap_reductions(schedule);
    std::vector<Footprint> sizes(program.var_count());
    for (Var var = 0; var < program.var_count(); ++var)
      sizes[var] = {program.type(var).bytes(), program.type(var).placement.memory};
    scheduler.schedule(program, schedule, sizes, recomputes_);
    std::map<const Node*, Step::Control> controls;
    for (Task& task : schedule.tasks) {
      if (task.node && is_higher_order(task.node->op.primitive)) controls.emplace(task.node, control_for(task, sizes));
    }

    MemoryPlanner memory(program.inputs(), schedule, std::move(sizes), interface);
    if (interface.shares_results) lowered_.executable.memory = report_memory(program, schedule, memory);
    Plan& plan = memory.plan;
    double cost = 0;
    for (Task& task : schedule.tasks) {
      Step step{.action = Step::Copy{}, .label = label_of(program, task), .offsets = task.offsets};
      for (const Var value : concat(task.reads, task.writes)) step.buffers.push_back(memory.buffer_of(value));
      if (!task.launches.empty())
        cost += add_launches(task, step, plan);
      else if (controls.contains(task.node))
        cost += add_control(task, std::move(controls.at(task.node)), std::move(step), plan);
      else
        cost += add_precompiled(task, std::move(step), memory);
    }
    plan.cost = capped(cost);
    for (size_t i = 0; i < memory.results.size(); ++i) {
      if (program.type(program.outputs()[i]).resource) plan.handles.push_back(memory.results[i]);
    }
    for (size_t i = 0; i < plan.inputs; ++i) {
      if (program.type(program.inputs()[i]).resource) plan.handle_inputs.push_back(i);
    }
    return {std::move(plan), std::move(memory.results), std::move(memory.slices_in_place)};
  }

  // Each of these three completes a task's step, adds it to the plan, and gives its cost.

  double add_launches(const Task& task, Step step, Plan& plan) {
    double cost = 0;
    for (const CodePtr& code : task.launches) {
      step.action = Step::Generated{function_for(code)};
      step.label.operations = code->operations;
      step.label.bytes = code->bytes;
      plan.steps.push_back(step);
      cost += code->cost;
    }
    return cost;
  }

  static double add_control(const Task& task, Step::Control control, Step step, Plan& plan) {
    const int64_t cost = std::ranges::max_element(control.plans, {}, &Plan::cost)->cost;
    step.action = std::move(control);
    plan.steps.push_back(std::move(step));
    return repeats_of(task.node->op) * static_cast<double>(cost);
  }

  static double add_precompiled(Task& task, Step step, MemoryPlanner& memory) {
    int64_t cost = 0;
    if (task.timing == Task::Timing::wait) {
      step.action = Step::Wait{};
    } else if (!task.node || task.node->op.primitive == Primitive::move) {
      const Footprint target = memory.size_of(concat(task.reads, task.writes).back());
      cost = static_cast<int64_t>(task.copied_bytes.value_or(0) / sizeof(float));
      step.action =
          Step::Copy{task.copied_bytes.value_or(target.bytes), memory.size_of(task.reads[0]).memory, target.memory};
    } else {
      Operation op = task.node->op;
      const std::vector<DType> packs = std::exchange(op.packs, {});
      for (size_t i = 0; i < packs.size(); ++i) task.views[i].type = unpacked(task.views[i].type, packs[i]);
      Tensors tensors;
      for (const Step::Library::View& view : task.views) tensors.push_back({nullptr, &view.type});
      cost = estimate_cost(op, tensors);
      step.action = Step::Library{std::move(op), std::move(task.views), task.node->where,
                                  task.timing == Task::Timing::background};
    }
    memory.plan.steps.push_back(std::move(step));
    return static_cast<double>(cost);
  }

  /// Plans the node's programs, and gives the task two more results for their arenas.
  Step::Control control_for(Task& task, std::vector<Footprint>& sizes) {
    Operation op = task.node->op;
    std::vector<size_t> streamed;
    const auto [constants, carries] = carried_operands(*task.node);
    Step::Control control{op.primitive, constants, carries};
    Interface body{false, constants, carries};
    if (op.primitive == Primitive::compute_on) body.first_slice = 0;
    if (const auto* scan = std::get_if<attr::Scan>(&op.attributes)) {
      control.length = scan->length;
      control.reverse = scan->reverse;
      control.runs = scan->runs;
      control.workers = std::clamp<int64_t>(scan->runs, 1, threads_);
      body.first_slice = constants + carries;
      StreamedBody without_moves = stream_slices(op);
      op.programs = {without_moves.program};
      streamed = std::move(without_moves.arguments);
    }
    const Accelerator* outside = accelerator_;
    if (op.primitive == Primitive::compute_on) accelerator_ = nullptr;
    for (const ProgramPtr& inner : op.programs) {
      Planned planned = plan_for(*inner, &inner == &op.programs.back() ? body : Interface{});
      control.plans.push_back(std::move(planned.plan));
      for (const auto& [input, output] : planned.slices_in_place) {
        if (std::ranges::count(task.reads, task.reads[input]) == 1)
          task.in_place.emplace_back(task.reads[input], task.writes[output]);
      }
    }
    accelerator_ = outside;
    size_t on_device = control.workers * std::ranges::max_element(control.plans, {}, &Plan::arena_bytes)->arena_bytes;
    size_t on_host = std::ranges::max_element(control.plans, {}, &Plan::host_arena_bytes)->host_arena_bytes;
    if (op.primitive == Primitive::compute_on) std::swap(on_device, on_host);
    if (op.primitive == Primitive::while_loop)
      control.condition_offset = std::exchange(on_device, on_device + aligned(1));
    for (const size_t argument : streamed) {
      const size_t slot = aligned(control.plans[0].argument_bytes[argument]);
      Step::Stream& stream = control.streams.emplace_back(Step::Stream{argument});
      if (accelerator_) continue;
      stream.slots = {on_device, on_device + slot};
      on_device += 2 * slot;
    }
    for (const Footprint arena : {Footprint{on_device, MemoryKind::device}, Footprint{on_host, MemoryKind::host}}) {
      task.writes.push_back(static_cast<Var>(sizes.size()));
      sizes.push_back(arena);
    }
    return control;
  }

  size_t function_for(const CodePtr& code) {
    const auto [entry, is_new] = functions_.try_emplace(code->text, functions_.size());
    if (is_new) {
      lowered_.executable.listing += fmt::format("kernel{}\n{}", entry->second, entry->first);
      lowered_.codes.push_back(code);
    }
    return entry->second;
  }

  int64_t threads_;
  cpu::Scheduler cpu_;
  const Accelerator* accelerator_;  ///< Null within a host region.
  bool recomputes_;
  Lowered lowered_;
  std::unordered_map<std::string, size_t> functions_;
};

}  // namespace

Lowered lower(const Program& program, const Target& target, bool recomputes) {
  return Lowering(target, recomputes).run(program);
}

}  // namespace ramie::detail
