#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

/// Broadcasts and constants stay, since inside a kernel they cost nothing and take no memory.
bool can_leave(const Node& node) {
  const Primitive primitive = node.op.primitive;
  return !node.inputs.empty() && !is_higher_order(primitive) && !is_effect(primitive) &&
         primitive != Primitive::broadcast;
}

Vars hoisted(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != Primitive::scan) return r.keep(op, operands);
  const Program& body = op.program();
  attr::Scan loop = op.as<attr::Scan>();

  ProgramBuilder inner;
  std::vector<Var> inside(body.var_count(), kNoVar);
  std::vector<Var> outside(body.var_count(), kNoVar);
  for (const Var input : body.inputs()) inside[input] = inner.input(body.type(input));
  enter(outside, head(body.inputs(), loop.constants), operands);
  Vars new_operands;
  Vars new_inputs;
  for (const Node& node : body.nodes()) {
    const Vars known = look_up(outside, node.inputs);
    if (!can_leave(node) || std::ranges::count(known, kNoVar) > 0) {
      inner.copy(node, inside);
      continue;
    }
    const Var value = node.outputs[0];
    new_operands.push_back(outside[value] = r.keep(node.op, known)[0]);
    new_inputs.push_back(inside[value] = inner.input(body.type(value)));
  }
  loop.constants += new_inputs.size();
  const ProgramPtr rest =
      inner.finish(concat(new_inputs, look_up(inside, body.inputs())), look_up(inside, body.outputs()));
  return r.keep({Primitive::scan, loop, {rest}}, concat(new_operands, operands));
}

}  // namespace

ProgramPtr hoist_invariants(const Program& program) { return Rewriter::rewrite(program, hoisted); }

}  // namespace ramie::detail
