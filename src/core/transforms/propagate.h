#pragma once

#include "core/tracing/dispatch.h"
#include "core/transforms/program_transforms.h"

namespace ramie::detail {

/// Replays a program whose values carry a mark. A node with a marked operand goes to `rule(op, operands)`.
template <class Rule>
Marked propagate(const Program& program, const Marked& inputs, const Rule& rule) {
  std::vector<Array> values(program.var_count());
  Mask marked(program.var_count());
  enter(values, program.inputs(), inputs.values);
  enter(marked, program.inputs(), inputs.marked);
  for (const Node& node : program.nodes()) {
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    const Marked operands{look_up<Arrays>(values, node.inputs), look_up<Mask>(marked, node.inputs)};
    const Marked results = any(operands.marked) ? rule(node.op, operands)
                                                : Marked{bind_all(node.op, operands.values), Mask(node.outputs.size())};
    enter(values, node.outputs, results.values);
    enter(marked, node.outputs, results.marked);
  }
  return {look_up<Arrays>(values, program.outputs()), look_up<Mask>(marked, program.outputs())};
}

}  // namespace ramie::detail
