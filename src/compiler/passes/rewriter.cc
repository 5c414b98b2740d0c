#include "compiler/passes/rewriter.h"

namespace ramie::detail {

ProgramPtr Rewriter::rewrite(const Program& program, Rule rule) {
  Rewriter rewriter(rule);
  Vars inputs;
  for (const Type& type : program.input_types()) inputs.push_back(rewriter.builder_.input(type));
  return rewriter.builder_.finish(rewriter.replay(program, inputs, true));
}

Vars Rewriter::splice(const Program& program, const Vars& inputs) { return replay(program, inputs, false); }

Vars Rewriter::replay(const Program& program, const Vars& inputs, bool through_rule) {
  std::vector<Var> renamed(program.var_count(), kNoVar);
  enter(renamed, program.inputs(), inputs);
  for (const Node& node : program.nodes()) {
    where_ = node.where;
    Operation op = node.op;
    op.programs.resize(op.executed_programs().size());
    for (ProgramPtr& inner : op.programs) {
      if (through_rule) inner = rewrite(*inner, rule_);
    }
    const Vars operands = look_up(renamed, node.inputs);
    enter(renamed, node.outputs, through_rule ? rule_(*this, op, operands) : keep(op, operands));
  }
  return look_up(renamed, program.outputs());
}

Vars Rewriter::keep(const Operation& op, const Vars& operands) {
  if (op.has_effects()) return builder_.add(op, operands, where_);
  size_t hash = op.hash();
  for (const Var operand : operands) hash = hash_combine(hash, operand);
  for (auto [entry, end] = nodes_by_hash_.equal_range(hash); entry != end; ++entry) {
    const Node& twin = builder_.nodes()[entry->second];
    if (twin.inputs == operands && twin.op == op) return twin.outputs;
  }
  nodes_by_hash_.emplace(hash, builder_.nodes().size());
  return builder_.add(op, operands, where_);
}

Var Rewriter::filled(Scalar value, const Shape& shape) {
  const Vars element = keep({Primitive::constant, attr::Constant{value}}, {});
  return shape.empty() ? element[0] : keep({Primitive::broadcast, attr::NewShape{shape}}, element)[0];
}

const Node* Rewriter::made_by(Var var, Primitive primitive) const {
  const Node* node = builder_.producer(var);
  return node && node->op.primitive == primitive ? node : nullptr;
}

}  // namespace ramie::detail
