#include "compiler/passes/rewriter.h"

namespace ramie::detail {

ProgramPtr Rewriter::rewrite(const Program& program, const Rule& rule) {
  Rewriter r(rule);
  r.old_ = &program;
  r.renamed_.assign(program.var_count(), kNoVar);
  for (const Var input : program.inputs()) r.renamed_[input] = r.builder_.input(program.type(input));
  for (const Node& node : program.nodes()) {
    r.node_ = &node;
    r.where_ = node.where;
    Operation op = node.op;
    op.programs.resize(op.executed_programs().size());
    for (ProgramPtr& inner : op.programs) inner = rewrite(*inner, rule);
    enter(r.renamed_, node.outputs, rule(r, op, look_up(r.renamed_, node.inputs)));
  }
  return r.builder_.finish(look_up(r.renamed_, program.outputs()));
}

ProgramPtr Rewriter::build(const Types& inputs, Body body) {
  const Rule rule = &Rewriter::keep;
  Rewriter r(rule);
  Vars given;
  for (const Type& type : inputs) given.push_back(r.builder_.input(type));
  return r.builder_.finish(body(r, given));
}

ProgramPtr Rewriter::subprogram(const Types& inputs, Body body) const {
  return build(inputs, [&](Rewriter& inner, const Vars& given) {
    inner.node_ = node_;
    inner.where_ = where_;
    return body(inner, given);
  });
}

Vars Rewriter::splice(const Program& program, const Vars& inputs) {
  std::vector<Var> renamed(program.var_count(), kNoVar);
  enter(renamed, program.inputs(), inputs);
  for (const Node& node : program.nodes()) {
    where_ = node.where;
    enter(renamed, node.outputs, keep(node.op, look_up(renamed, node.inputs)));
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

Shape sorting_order(const Shape& labels) {
  Shape axes = range(0, std::ssize(labels));
  std::ranges::sort(axes, {}, [&](int64_t axis) { return labels[axis]; });
  return axes;
}

}  // namespace ramie::detail
