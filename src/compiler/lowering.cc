#include "compiler/lowering.h"

#include <fmt/format.h>

#include <map>

#include "compiler/dataflow.h"
#include "compiler/fusion.h"
#include "compiler/memory_planner.h"

namespace ramie::detail {
namespace {

constexpr double kGuessedSteps = 1000;  // Of a while_loop.

int64_t capped(double cost) { return static_cast<int64_t>(std::min(cost, 1e18)); }

std::string describe(const Plan& plan, const std::string& indent) {
  std::string text = fmt::format("{}plan of {} inputs, {} outputs and {} bytes of arena\n", indent, plan.inputs,
                                 plan.argument_bytes.size() - plan.inputs, plan.arena_bytes);
  for (const Step& step : plan.steps) {
    const auto* kernel = std::get_if<Step::Generated>(&step.action);
    const std::string name = kernel             ? fmt::format("kernel{}", kernel->function)
                             : step.ops.empty() ? "copy"
                                                : name_of(step.ops[0]);
    text += fmt::format("{}  {}({})\n", indent, name, fmt::join(step.buffers, ", "));
    if (const auto* control = std::get_if<Step::Control>(&step.action)) {
      for (const Plan& inner : control->plans) text += describe(inner, indent + "    ");
    }
  }
  return text;
}

class Lowering {
 public:
  Lowered run(const Program& program) {
    Executable& executable = lowered_.executable;
    executable.plan = plan_for(program, {.shares_results = true}, &executable.results);
    executable.listing = describe(executable.plan, "") + executable.listing;
    return std::move(lowered_);
  }

 private:
  Plan plan_for(const Program& program, const Interface& interface, std::vector<size_t>* results = nullptr) {
    Schedule schedule = fuse(program);
    std::vector<size_t> bytes;
    for (Var var = 0; var < program.var_count(); ++var) bytes.push_back(program.type(var).bytes());

    std::map<const Node*, Step::Control> controls;
    for (Task& task : schedule.tasks) {
      if (!task.node || !is_higher_order(task.node->op.primitive)) continue;
      const Step::Control& control = controls[task.node] = control_for(*task.node);
      task.writes.push_back(static_cast<Var>(bytes.size()));
      bytes.push_back(std::ranges::max_element(control.plans, {}, &Plan::arena_bytes)->arena_bytes);
    }

    MemoryPlanner memory(program.inputs(), schedule, std::move(bytes), interface);
    if (results) *results = memory.results;
    Plan& plan = memory.plan;
    double cost = 0;
    for (Task& task : schedule.tasks) {
      Step step{Step::Copy{}, {}, std::move(task.ops)};
      for (const Var value : concat(task.reads, task.writes)) step.buffers.push_back(memory.buffer_of(value));
      if (task.kernel) {
        cost += static_cast<double>(product(task.kernel->extents)) * static_cast<double>(task.kernel->cost());
        step.action = Step::Generated{function_for(*std::move(task.kernel))};
      } else if (!task.node) {
        step.action = Step::Copy{plan.bytes_of(step.buffers[0])};
      } else if (controls.contains(task.node)) {
        cost += cost_of(controls[task.node]);
        step.action = std::move(controls[task.node]);
      } else {
        Tensors tensors;
        for (const Step::Library::View& view : task.views) tensors.push_back({nullptr, &view.type});
        cost += static_cast<double>(estimate_cost(task.node->op, tensors));
        step.action = Step::Library{task.node->op, std::move(task.views), task.node->where};
      }
      plan.steps.push_back(std::move(step));
    }
    plan.cost = capped(cost);
    return std::move(plan);
  }

  Step::Control control_for(const Node& node) {
    const auto [constants, carries] = carried_operands(node);
    Step::Control control{node.op.primitive, constants, carries};
    if (const auto* scan = std::get_if<attr::Scan>(&node.op.attributes))
      std::tie(control.length, control.reverse) = std::pair{scan->length, scan->reverse};
    for (const ProgramPtr& inner : node.op.programs) {
      const bool is_body = &inner == &node.op.programs.back();
      control.plans.push_back(plan_for(*inner, is_body ? Interface{false, constants, carries} : Interface{}));
    }
    return control;
  }

  static double cost_of(const Step::Control& control) {
    const double steps =
        control.primitive == Primitive::while_loop ? kGuessedSteps : std::max(static_cast<double>(control.length), 1.0);
    return steps * static_cast<double>(std::ranges::max_element(control.plans, {}, &Plan::cost)->cost);
  }

  size_t function_for(Kernel kernel) {
    const auto [entry, is_new] = functions_.try_emplace(kernel.to_string(), functions_.size());
    if (is_new) {
      lowered_.executable.listing += fmt::format("kernel{}\n{}", entry->second, entry->first);
      lowered_.kernels.push_back(std::move(kernel));
    }
    return entry->second;
  }

  Lowered lowered_;
  std::unordered_map<std::string, size_t> functions_;
};

}  // namespace

Lowered lower(const Program& program) { return Lowering().run(program); }

}  // namespace ramie::detail
