#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

Vars hoisted(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != Primitive::scan) return r.keep(op, operands);
  const Program& body = op.program();
  attr::Scan loop = op.as<attr::Scan>();

  ProgramBuilder inner;
  std::vector<Var> inside = inner.inputs_like(body);
  std::vector<Var> outside(body.var_count(), kNoVar);
  enter(outside, head(body.inputs(), loop.constants), operands);
  Vars new_operands;
  Vars new_inputs;
  // Broadcasts and constants are in both places, since inside a kernel they cost nothing and take no memory. So
  // are views of what has been laid out on purpose.
  Mask stays(body.var_count());
  for (const Node& node : body.nodes()) {
    const Primitive primitive = node.op.primitive;
    const Vars known = look_up(outside, node.inputs);
    if (!has_one_result(primitive) || std::ranges::count(known, kNoVar) > 0) {
      inner.copy(node, inside);
      continue;
    }
    const Var value = node.outputs[0];
    outside[value] = r.keep(node.op, known)[0];
    stays[value] = (known.empty() && primitive != Primitive::axis_index) || primitive == Primitive::broadcast ||
                   (is_view(primitive) && (stays[node.inputs[0]] || r.made_by(known[0], Primitive::materialize)));
    if (stays[value]) {
      inner.copy(node, inside);
    } else {
      new_operands.push_back(outside[value]);
      new_inputs.push_back(inside[value] = inner.input(body.type(value)));
    }
  }
  loop.constants += new_inputs.size();
  const ProgramPtr rest =
      inner.finish(concat(new_inputs, look_up(inside, body.inputs())), look_up(inside, body.outputs()));
  Vars results = r.keep({Primitive::scan, loop, {rest}}, concat(new_operands, operands));
  const auto first_carry = static_cast<int64_t>(op.as<attr::Scan>().constants);
  const auto carries = static_cast<int64_t>(loop.carries);
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const int64_t input = input_position(body, body.outputs()[i]);
    if (i < carries ? input == first_carry + i : input >= first_carry + carries) results[i] = operands[input];
  }
  return results;
}

}  // namespace

ProgramPtr hoist_invariants(const Program& program) { return Rewriter::rewrite(program, hoisted); }

}  // namespace ramie::detail
