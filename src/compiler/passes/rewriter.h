#pragma once

#include <functional>
#include <optional>

#include "compiler/fusion/dataflow.h"
#include "compiler/passes/ranges.h"
#include "core/ir/program.h"

namespace ramie::detail {

/// Builds a new program from an old one, a node at a time.
class Rewriter {
 public:
  /// Gives the results that replace those of a node, whose operands and sub-programs have been rewritten.
  using Rule = std::function<Vars(Rewriter& rewriter, const Operation& op, const Vars& operands)>;

  /// Gives the outputs of a new program from its inputs.
  using Body = FunctionRef<Vars(Rewriter& rewriter, const Vars& inputs)>;

  static ProgramPtr rewrite(const Program& program, const Rule& rule);
  /// With no old program, and no rule.
  static ProgramPtr build(const Types& inputs, Body body);
  /// Likewise, as a part of what replaces the present node.
  ProgramPtr subprogram(const Types& inputs, Body body) const;
  /// The line that the next nodes come from.
  void blame(SourceLocation where) { where_ = where; }

  /// Adds a node as it is, unless there already is an equal one.
  Vars keep(const Operation& op, const Vars& operands);
  /// Adds a node through the rule.
  Var emit(const Operation& op, const Vars& operands) { return rule_(*this, op, operands)[0]; }
  /// Adds the nodes of a program that is rewritten already.
  Vars splice(const Program& program, const Vars& inputs);

  Var filled(Scalar value, const Shape& shape);
  Var reshape(Var x, const Shape& shape) { return emit({Primitive::reshape, attr::NewShape{shape}}, {x}); }
  Var broadcast(Var x, const Shape& shape) { return emit({Primitive::broadcast, attr::NewShape{shape}}, {x}); }

  Var transpose(Var x, const Shape& axes) { return emit({Primitive::transpose, attr::Axes{axes}}, {x}); }

  /// The old program, the node of it that is being replaced, and what has replaced one of its earlier values.
  const Program& old_program() const { return *old_; }
  const Dataflow& old_flow() { return flow_ ? *flow_ : flow_.emplace(*old_); }
  const Node& old_node() const { return *node_; }
  Var renamed(Var old) const { return renamed_[old]; }

  /// A copy, since adding a node moves the types.
  Type type(Var var) const { return builder_.type(var); }
  Range range(Var var) { return ranges_.of(var, builder_); }
  /// The node that makes `var`, if it is of that primitive. Adding a node invalidates it.
  const Node* made_by(Var var, Primitive primitive) const;

 private:
  explicit Rewriter(const Rule& rule) : rule_(rule) {}

  const Program* old_ = nullptr;
  const Rule& rule_;
  std::optional<Dataflow> flow_;
  const Node* node_ = nullptr;
  std::vector<Var> renamed_;
  ProgramBuilder builder_;
  Ranges ranges_;
  std::unordered_multimap<size_t, size_t> nodes_by_hash_;
  SourceLocation where_;
};

/// The transposition that puts axes with these labels in the order of the labels.
Shape sorting_order(const Shape& labels);

}  // namespace ramie::detail
