#pragma once

#include "compiler/fusion/dataflow.h"

namespace ramie::detail {

/// The order of the axes that puts a long one last, in place of short ones that would leave vectors partly empty.
std::optional<Shape> better_order(const Shape& shape);

/// What a loop's body is free to choose at its borders.
struct LoopBorder {
  size_t constants = 0;  ///< Any layout of these is made once, outside.
  size_t carries = 0;
  Mask free_outputs = {};
};

/// Decides which values of one program are stored in their better order. Those that meet in a kernel move together, if
/// the fuller vectors repay the copies at their edges.
class Layouts {
 public:
  Layouts(const Program& program, const LoopBorder& border, int64_t lanes);

  /// For a reduction, it is the operands that are in that order.
  bool moves(Var value) { return is_member_[value] && gains_[root(value)] > 0; }
  StridedView view_of(Var value) const;
  /// Whether that source, if it moves, is then stored with its own long axis last.
  bool is_laid_out(Var source) const;

 private:
  Var root(Var value);
  void add_node(const Node& node);
  void read_by_member(Var reader, Var operand, const Shape& order);
  void read_by_other(Var operand);

  const Program& program_;
  const Dataflow flow_;
  const int64_t lanes_;
  Mask is_member_, is_invariant_, is_copied_;
  std::vector<Var> parents_;
  /// In cycles. Work on whole arrays fills vectors in any order, so the second counts only beside some that does not.
  std::vector<double> gains_, gains_if_broken_;
  Mask is_broken_;
};

/// The shape whose order a node is computed in.
const Shape& working_shape(const Program& program, const Node& node);

}  // namespace ramie::detail
