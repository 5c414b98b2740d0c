#include "core/transforms/rules.h"

namespace ramie::detail {

Arrays Duals::interleaved(const Mask& marked) const {
  Arrays all;
  for (size_t i = 0; i < primals.size(); ++i) {
    all.push_back(primals[i]);
    if (marked[i]) all.push_back(or_zeros(tangents[i], primals[i]));
  }
  return all;
}

Duals Duals::separate(const Arrays& interleaved, const Mask& marked) {
  Duals duals;
  const Array* next = interleaved.begin();
  for (const bool has_tangent : marked) {
    duals.primals.push_back(*next++);
    duals.tangents.push_back(has_tangent ? *next++ : Array());
  }
  return duals;
}

Duals evaluate_jvp(const Program& program, const Duals& inputs) {
  std::vector<Array> primals(program.var_count());
  std::vector<Array> tangents(program.var_count());
  enter(primals, program.inputs(), inputs.primals);
  enter(tangents, program.inputs(), inputs.tangents);
  for (const Node& node : program.nodes()) {
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    const Duals operands{look_up<Arrays>(primals, node.inputs), look_up<Arrays>(tangents, node.inputs)};
    if (any(operands.nonzero())) {
      const Duals results = rules_for(node.op.primitive).jvp(node.op, operands);
      enter(primals, node.outputs, results.primals);
      enter(tangents, node.outputs, results.tangents);
    } else {
      enter(primals, node.outputs, bind_all(node.op, operands.primals));
    }
  }
  return {look_up<Arrays>(primals, program.outputs()), look_up<Arrays>(tangents, program.outputs())};
}

Derived jvp_program(const Program& program, const Mask& nonzero, const Mask& forced) {
  return program.derived("jvp " + to_string(nonzero) + " " + to_string(forced), [&] {
    Types types;
    for (size_t i = 0; i < nonzero.size(); ++i)
      types.append(Types(nonzero[i] ? 2 : 1, program.type(program.inputs()[i])));
    Derived derived;
    derived.program = trace_program(types, [&](const Arrays& inputs) {
      const Duals outputs = evaluate_jvp(program, Duals::separate(inputs, nonzero));
      derived.outputs = outputs.nonzero() | forced;
      return outputs.interleaved(derived.outputs);
    });
    return derived;
  });
}

}  // namespace ramie::detail
