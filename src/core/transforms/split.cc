#include "core/ir/prune.h"
#include "core/transforms/propagate.h"
#include "core/transforms/rules.h"

// Partial evaluation, in two steps: the rules take apart each node that is partly known, and then the nodes are dealt
// into two programs.

namespace ramie::detail {
namespace {

/// Whether a value is cheaper to make again than to keep. What is passed in host memory is meant to stay there.
bool is_free(const Program& program, const Node& node) {
  using enum Primitive;
  const Primitive primitive = node.op.primitive;
  if (primitive == move) return program.type(node.inputs[0]).on_host() && input_position(program, node.inputs[0]) >= 0;
  return primitive == constant || primitive == iota || primitive == broadcast || primitive == reshape ||
         primitive == transpose || primitive == vary || primitive == to_local || primitive == axis_index;
}

/// Whether it is so if its operands are kept anyway, as y is beside 1 - y. A comparison is not, since it would tell
/// if an operand had been rounded differently the second time.
bool is_cheap(Primitive primitive) {
  using enum Primitive;
  return primitive == add || primitive == subtract || primitive == multiply || primitive == negative;
}

/// The nodes of the unknown half, and the known values that they need.
struct Later {
  std::vector<const Node*> nodes;
  Vars residuals;
};

/// `repeats` says which known nodes are run again there.
Later later_half(const Program& program, const Mask& unknown, const Vars& outputs,
                 FunctionRef<bool(const Node&)> repeats) {
  Later later;
  Mask needed(program.var_count());
  for (const Var output : outputs) needed[output] = true;
  Mask available = unknown;
  for (size_t i = program.nodes().size(); i-- > 0;) {
    const Node& node = program.nodes()[i];
    if (!any(look_up<Mask>(unknown, node.inputs)) && !(any(look_up<Mask>(needed, node.outputs)) && repeats(node)))
      continue;
    later.nodes.push_back(&node);
    for (const Var input : node.inputs) needed[input] = true;
    for (const Var output : node.outputs) available[output] = true;
  }
  std::ranges::reverse(later.nodes);
  for (Var var = 0; var < program.var_count(); ++var) {
    if (needed[var] && !available[var]) later.residuals.push_back(var);
  }
  return later;
}

Split deal(const Program& program, const Mask& unknown_inputs, const Mask& unknown_outputs) {
  const Mask unknown = dependents(program, unknown_inputs);
  const Vars later_outputs = filter(program.outputs(), unknown_outputs);
  Mask at_hand(program.var_count());
  const auto free = [&](const Node& node) { return is_free(program, node); };
  const auto follows = [&](const Node& node) {
    return (free(node) || is_cheap(node.op.primitive)) && !any(~look_up<Mask>(at_hand, node.inputs));
  };
  for (const Var kept : later_half(program, unknown, later_outputs, free).residuals) at_hand[kept] = true;
  for (const Node& node : program.nodes()) {
    if (follows(node)) at_hand[node.outputs[0]] = true;
  }
  const auto [later, residuals] =
      later_half(program, unknown, later_outputs, [&](const Node& node) { return free(node) || follows(node); });

  const auto build = [&](const Vars& inputs, const std::vector<const Node*>& nodes, const Vars& outputs) {
    ProgramBuilder builder;
    std::vector<Var> renamed(program.var_count(), kNoVar);
    for (const Var input : inputs) renamed[input] = builder.input(program.type(input));
    for (const Node* node : nodes) builder.copy(*node, renamed);
    return builder.finish(look_up(renamed, outputs));
  };
  std::vector<const Node*> earlier;
  for (const Node& node : program.nodes()) {
    if (!any(look_up<Mask>(unknown, node.inputs))) earlier.push_back(&node);
  }
  return {prune(*build(filter(program.inputs(), ~unknown_inputs), earlier,
                       concat(filter(program.outputs(), ~unknown_outputs), residuals))),
          build(concat(residuals, filter(program.inputs(), unknown_inputs)), later, later_outputs), unknown_outputs};
}

Marked split_node(const Operation& op, const Marked& operands) {
  if (const auto rule = rules_for(op.primitive).split) return rule(op, operands);
  Arrays results = bind_all(op, operands.values);
  return {results, Mask(results.size(), true)};
}

}  // namespace

Split split_program(const Program& program, const Mask& unknown, const Mask& forced) {
  return program.derived("split " + to_string(unknown) + " " + to_string(forced), [&] {
    Mask unknown_outputs;
    const ProgramPtr separated = trace_program(program.input_types(), [&](const Arrays& inputs) {
      Marked outputs = propagate(program, {inputs, unknown}, split_node);
      unknown_outputs = outputs.marked | forced;
      return std::move(outputs.values);
    });
    return deal(*prune(*separated), unknown, unknown_outputs);
  });
}

}  // namespace ramie::detail
