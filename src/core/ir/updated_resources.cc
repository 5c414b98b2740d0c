#include "core/ir/updated_resources.h"

#include "core/base/error.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

Mask updated_inputs(const Program& program, const Mask& outputs);

[[noreturn]] void fail_needs_copy(const Type& handle, const Node& node) {
  fail("{}", handle.resource->explain(Resource::Misuse::after_update, to_string(node.where)));
}

/// The operands that are updated, by the node or as one of these results.
Mask updated_operands(const Program& program, const Node& node, Mask results) {
  const Operation& op = node.op;
  Mask operands(node.inputs.size());
  if (!is_higher_order(op.primitive)) {
    if (op.updates_resources() || (any(results) && program.type(node.inputs[0]).resource)) operands[0] = true;
    return operands;
  }
  if (!any(results) && !op.uses(Primitive::extension)) return operands;
  const auto* scan = std::get_if<attr::Scan>(&op.attributes);
  if (!scan && op.primitive != Primitive::while_loop) {
    for (const ProgramPtr& branch : op.executed_programs())
      operands = operands | concat(Mask(op.primitive == Primitive::cond), updated_inputs(*branch, results));
    return operands;
  }
  const size_t constants = scan ? scan->constants : op.as<attr::While>().constants;
  for (Mask before; before != results;) {
    operands = updated_inputs(*op.programs.back(), before = results);
    for (size_t i = 0; i < (scan ? scan->carries : results.size()); ++i)
      results[i] = operands[constants + i] = results[i] || operands[constants + i];
  }
  for (const Var constant : filter(head(node.inputs, constants), head(operands, constants)))
    fail_needs_copy(program.type(constant), node);
  return operands;
}

Mask updated_inputs(const Program& program, const Mask& outputs) {
  Mask updated(program.var_count());
  Mask used_later(program.var_count());
  for (const Var output : program.outputs()) used_later[output] = true;
  for (const Var output : filter(program.outputs(), outputs)) updated[output] = true;
  for (size_t i = program.nodes().size(); i-- > 0;) {
    const Node& node = program.nodes()[i];
    const Mask results = look_up<Mask>(updated, node.outputs);
    for (const Var input : filter(node.inputs, updated_operands(program, node, results))) {
      if (used_later[input] && !any(results)) fail_needs_copy(program.type(input), node);
      updated[input] = true;
    }
    for (const Var input : node.inputs) used_later[input] = true;
  }
  return look_up<Mask>(updated, program.inputs());
}

}  // namespace

Mask updated_resources(const Program& program) {
  return program.derived("updated resources",
                         [&] { return updated_inputs(*prune(program), Mask(program.outputs().size())); });
}

}  // namespace ramie::detail
