#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

Vars hoisted(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != Primitive::scan && op.primitive != Primitive::while_loop) return r.keep(op, operands);
  const Program& body = *op.programs.back();
  const auto [constants, carries] = carried_operands(r.old_node());

  ProgramBuilder inner;
  std::vector<Var> inside = inner.inputs_like(body);
  std::vector<Var> outside(body.var_count(), kNoVar);
  enter(outside, head(body.inputs(), constants), operands);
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
  Operation rest = op;
  (op.primitive == Primitive::scan ? std::get<attr::Scan>(rest.attributes).constants
                                   : std::get<attr::While>(rest.attributes).constants) += new_inputs.size();
  if (op.primitive == Primitive::while_loop) {
    Types types;
    for (const Var input : new_inputs) types.push_back(inner.type(input));
    rest.programs[0] = r.subprogram(concat(types, body.input_types()), [&](Rewriter& test, const Vars& inputs) {
      return test.splice(op.program(), tail(inputs, new_inputs.size()));
    });
  }
  rest.programs.back() =
      inner.finish(concat(new_inputs, look_up(inside, body.inputs())), look_up(inside, body.outputs()));
  Vars results = r.keep(rest, concat(new_operands, operands));

  for (size_t i = 0; i < results.size(); ++i) {
    const int64_t input = input_position(body, body.outputs()[i]);
    if (i < carries ? std::cmp_equal(input, constants + i) : std::cmp_greater_equal(input, constants + carries))
      results[i] = operands[input];
  }
  return results;
}

}  // namespace

ProgramPtr hoist_invariants(const Program& program) { return Rewriter::rewrite(program, hoisted); }

}  // namespace ramie::detail
