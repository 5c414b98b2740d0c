#pragma once

#include "ir/program.h"

namespace ramie::detail {

/// Builds a new program from an old one, a node at a time.
class Rewriter {
 public:
  /// Gives the results that replace those of a node, whose operands and sub-programs have been rewritten.
  using Rule = Vars (*)(Rewriter& rewriter, const Operation& op, const Vars& operands);

  static ProgramPtr rewrite(const Program& program, Rule rule);

  /// Adds a node as it is, unless there already is an equal one.
  Vars keep(const Operation& op, const Vars& operands);
  /// Adds a node through the rule.
  Var emit(const Operation& op, const Vars& operands) { return rule_(*this, op, operands)[0]; }
  /// Adds the nodes of a program that is rewritten already.
  Vars splice(const Program& program, const Vars& inputs);

  Var filled(Scalar value, const Shape& shape);
  Var reshape(Var x, const Shape& shape) { return emit({Primitive::reshape, attr::NewShape{shape}}, {x}); }
  Var broadcast(Var x, const Shape& shape) { return emit({Primitive::broadcast, attr::NewShape{shape}}, {x}); }

  /// A copy, since adding a node moves the types.
  Type type(Var var) const { return builder_.type(var); }
  /// The node that makes `var`, if it is of that primitive. Adding a node invalidates it.
  const Node* made_by(Var var, Primitive primitive) const;

 private:
  explicit Rewriter(Rule rule) : rule_(rule) {}
  Vars replay(const Program& program, const Vars& inputs, bool through_rule);

  Rule rule_;
  ProgramBuilder builder_;
  std::unordered_multimap<size_t, size_t> nodes_by_hash_;
  SourceLocation where_;
};

}  // namespace ramie::detail
