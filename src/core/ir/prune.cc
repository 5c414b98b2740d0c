#include "core/ir/prune.h"

#include "core/base/error.h"

namespace ramie::detail {
namespace {

/// The part of a node that must stay.
struct Usage {
  Mask operands;
  Mask results;
};

/// A carry that the body reads is a result that it must give, and so on until nothing changes.
Usage loop_usage(const Program& body, size_t constants, size_t carries, Usage usage, Effects effects) {
  for (bool grew = true; grew;) {
    usage.operands = usage.operands | needed_inputs(body, usage.results, effects);
    grew = false;
    for (size_t i = 0; i < carries; ++i) {
      const bool live = usage.operands[constants + i] || usage.results[i];
      grew = grew || live != usage.results[i];
      usage.operands[constants + i] = live;
      usage.results[i] = live;
    }
  }
  return usage;
}

Usage usage_of(const Node& node, const Mask& results, Effects effects) {
  const Operation& op = node.op;
  switch (op.primitive) {
    case Primitive::call:
    case Primitive::checkpoint:
    case Primitive::compute_on: return {needed_inputs(op.program(), results, effects), results};
    case Primitive::cond: {
      Mask operands(node.inputs.size() - 1);
      for (const ProgramPtr& branch : op.programs) operands = operands | needed_inputs(*branch, results, effects);
      return {concat(Mask{true}, operands), results};
    }
    case Primitive::scan: {
      const auto& loop = op.as<attr::Scan>();
      return loop_usage(op.program(), loop.constants, loop.carries, {Mask(node.inputs.size()), results}, effects);
    }
    case Primitive::while_loop:
      return loop_usage(op.program(1), op.as<attr::While>().constants, results.size(),
                        {needed_inputs(op.program(0), {true}, effects), results}, effects);
    default: return {Mask(node.inputs.size(), true), Mask(results.size(), true)};
  }
}

Operation pruned_operation(Operation op, const Usage& usage, Effects effects) {
  const Mask inputs = tail(usage.operands, op.primitive == Primitive::cond ? 1 : 0);
  for (size_t i = 0; i < op.programs.size(); ++i) {
    if (runs_first(op.primitive) || op.primitive == Primitive::custom_linear) {
      op.programs[i] = prune(op.program(i), effects);
    } else {
      const bool is_condition = op.primitive == Primitive::while_loop && i == 0;
      op.programs[i] = prune(op.program(i), inputs, is_condition ? Mask{true} : usage.results, effects);
    }
  }
  if (auto* scan = std::get_if<attr::Scan>(&op.attributes)) {
    scan->constants = count(head(inputs, scan->constants));
    scan->carries = count(head(usage.results, scan->carries));
  } else if (auto* loop = std::get_if<attr::While>(&op.attributes)) {
    loop->constants = count(head(inputs, loop->constants));
  }
  return op;
}

/// Walks the live nodes backwards, calling `visit(node, usage)`, and returns the live values.
Mask find_live(const Program& program, const Mask& outputs, Effects effects, const auto& visit) {
  Mask live(program.var_count());
  for (const Var output : filter(program.outputs(), outputs)) live[output] = true;
  for (size_t i = program.nodes().size(); i-- > 0;) {
    const Node& node = program.nodes()[i];
    const Mask results = look_up<Mask>(live, node.outputs);
    if (!any(results) && !(effects == Effects::keep && node.op.has_effects())) continue;
    Usage usage = usage_of(node, results, effects);
    for (const Var input : filter(node.inputs, usage.operands)) live[input] = true;
    visit(node, std::move(usage));
  }
  return live;
}

}  // namespace

Mask needed_inputs(const Program& program, const Mask& outputs, Effects effects) {
  return program.derived(fmt::format("needed {} {}", to_string(outputs), effects == Effects::keep), [&] {
    return look_up<Mask>(find_live(program, outputs, effects, [](const Node&, const Usage&) {}), program.inputs());
  });
}

ProgramPtr prune(const Program& program, const Mask& inputs, const Mask& outputs, Effects effects) {
  const std::string key =
      fmt::format("prune {} {} {}", to_string(inputs), to_string(outputs), effects == Effects::keep);
  const ProgramPtr smaller = program.derived(key, [&]() -> ProgramPtr {
    std::vector<Node> kept;
    bool is_whole = !any(~inputs) && !any(~outputs);
    find_live(program, outputs, effects, [&](const Node& node, const Usage& usage) {
      kept.push_back({pruned_operation(node.op, usage, effects), filter(node.inputs, usage.operands),
                      filter(node.outputs, usage.results), node.where});
      is_whole =
          is_whole && !any(~usage.operands) && !any(~usage.results) && kept.back().op.programs == node.op.programs;
    });
    // A copy would have forgotten all that was derived from it, and each level of a nest would copy all within.
    if (is_whole && kept.size() == program.nodes().size()) return nullptr;

    ProgramBuilder builder;
    std::vector<Var> renamed(program.var_count(), kNoVar);
    for (const Var input : filter(program.inputs(), inputs)) renamed[input] = builder.input(program.type(input));
    for (; !kept.empty(); kept.pop_back()) builder.copy(kept.back(), renamed);
    return builder.finish(look_up(renamed, filter(program.outputs(), outputs)));
  });
  return smaller ? smaller : program.shared_from_this();
}

ProgramPtr prune(const Program& program, Effects effects) {
  return prune(program, Mask(program.inputs().size(), true), Mask(program.outputs().size(), true), effects);
}

}  // namespace ramie::detail
