#include "compiler/passes/layouts.h"

#include <numeric>

#include "compiler/loops/kernel.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLongAxis = 16;
// Cycles for an element that goes a lane at a time, for a row's loop, for adding up its lanes, and for an operation.
constexpr double kStridedCycles = 0.7, kRowCycles = 1.5, kFoldCycles = 6, kOperationCycles = 0.3;

/// The last with more than one element, or -1.
int64_t innermost_axis(const Shape& shape) {
  int64_t axis = std::ssize(shape) - 1;
  while (axis >= 0 && shape[axis] == 1) --axis;
  return axis;
}

bool can_move(const Program& program, const Node& node) {
  const Primitive primitive = node.op.primitive;
  if (node.outputs.size() != 1 || node.inputs.empty() || primitive == P::materialize) return false;
  const std::optional<Shape> order = better_order(working_shape(program, node));
  if (!order || program.type(node.outputs[0]).resource) return false;
  if (const auto* how = std::get_if<attr::Scatter>(&node.op.attributes))
    return how->batch == 0 && order->back() < how->axis;
  return is_elementwise(primitive) || primitive == P::reduce || primitive == P::concatenate || primitive == P::pad ||
         primitive == P::cumulative || primitive == P::gather;
}

/// Those that a view does not repeat.
double distinct_elements(const Shape& shape, const Shape& strides) {
  return static_cast<double>(product(filter(shape, mask_of(strides, [](int64_t stride) { return stride != 0; }))));
}

}  // namespace

std::optional<Shape> better_order(const Shape& shape) {
  int64_t chosen = -1, longest_after = 1;
  for (int64_t axis = std::ssize(shape); axis-- > 0 && longest_after < 3 * kLongAxis;) {
    if (shape[axis] >= (longest_after < kLongAxis ? kLongAxis : kLongAxis * longest_after)) chosen = axis;
    longest_after = std::max(longest_after, shape[axis]);
  }
  if (chosen < 0 || chosen == innermost_axis(shape) || product(shape) == 0) return {};
  return with_inserted(other_axes(std::ssize(shape), Shape{chosen}), std::ssize(shape) - 1, chosen);
}

const Shape& working_shape(const Program& program, const Node& node) {
  return program.type(node.op.primitive == P::reduce ? node.inputs[0] : node.outputs[0]).shape;
}

Layouts::Layouts(const Program& program, const LoopBorder& border, int64_t lanes)
    : program_(program),
      flow_(program),
      lanes_(lanes),
      is_member_(program.var_count()),
      is_copied_(program.var_count()),
      parents_(program.var_count()),
      gains_(program.var_count()),
      gains_if_broken_(program.var_count()),
      is_broken_(program.var_count()) {
  std::iota(parents_.begin(), parents_.end(), 0);
  Mask varies(program.inputs().size(), true);
  std::fill_n(varies.begin(), border.constants, false);
  is_invariant_ = ~dependents(program, varies);
  if (border.constants == 0) is_invariant_.assign(program.var_count(), false);
  const Vars carries = head(tail(program.inputs(), border.constants), border.carries);
  for (const Var carry : carries) {
    const Type& type = program.type(carry);
    is_member_[carry] = better_order(type.shape) && !type.on_host() && !type.resource;
  }

  for (const Node& node : program.nodes()) add_node(node);
  for (size_t i = 0; i < program.outputs().size(); ++i) {
    const Var output = program.outputs()[i];
    const std::optional<Shape> order = better_order(program.type(output).shape);
    if (i < carries.size() && is_member_[carries[i]] && order)
      read_by_member(carries[i], output, *order);
    else if (!order || i >= border.free_outputs.size() || !border.free_outputs[i])
      read_by_other(output);
  }

  for (Var value = 0; value < program.var_count(); ++value) {
    if (is_broken_[value]) is_broken_[root(value)] = true;
  }
  for (Var value = 0; value < program.var_count(); ++value) {
    const double own = std::exchange(gains_[value], 0);
    gains_[root(value)] += own + (is_broken_[root(value)] ? gains_if_broken_[value] : 0);
  }
}

StridedView Layouts::view_of(Var value) const {
  return flow_.view_of(value, [](const Shape& /*strides*/) { return true; });
}

bool Layouts::is_laid_out(Var source) const {
  const std::optional<Shape> own = better_order(program_.type(source).shape);
  if (!is_member_[source] || !own) return false;
  const Node* node = flow_.producer(source);
  if (!node || node->op.primitive != P::reduce) return true;
  const Shape& terms = working_shape(program_, *node);
  return other_axes(std::ssize(terms), node->op.as<attr::Reduce>().axes)[own->back()] ==
         better_order(terms).value_or(Shape{-1}).back();
}

Var Layouts::root(Var value) {
  while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
  return value;
}

void Layouts::add_node(const Node& node) {
  const Primitive primitive = node.op.primitive;
  if (is_view(primitive)) return;
  if (!can_move(program_, node)) {
    for (const Var input : node.inputs) read_by_other(input);
    return;
  }
  const Var value = node.outputs[0];
  const Shape& shape = working_shape(program_, node);
  const Shape order = better_order(shape).value_or(Shape());
  const int64_t last = innermost_axis(shape), size = product(shape);
  const auto vectors = [&](int64_t axis) {
    const int64_t count = size / shape[axis] * ceil_div(shape[axis], lanes_);
    return static_cast<double>(count);
  };
  const double rows = static_cast<double>(size) / static_cast<double>(shape[last]);
  is_member_[value] = true;
  gains_if_broken_[value] = (vectors(last) - vectors(order.back())) * kOperationCycles *
                            static_cast<double>(std::min(cost_of(primitive), cost_of(P::divide)));

  bool breaks = !is_elementwise(primitive);
  if (primitive == P::gather) {
    if (shape.size() > program_.type(node.inputs[1]).shape.size())
      gains_[value] -= static_cast<double>(size) * kStridedCycles;
  } else {
    for (const Var input : node.inputs) {
      const Shape& own = program_.type(input).shape;
      if (primitive == P::scatter && input == node.inputs[1]) continue;
      const Shape strides = view_of(input).strides;
      breaks = breaks || (strides != row_major_strides(own) && distinct_elements(own, strides) > 1);
      read_by_member(value, input, order);
    }
  }
  const auto* reduce = std::get_if<attr::Reduce>(&node.op.attributes);
  if (reduce && contains(reduce->axes, last)) gains_[value] += rows * kFoldCycles;
  if (reduce && contains(reduce->axes, order.back()))
    gains_[value] -= static_cast<double>(program_.type(value).size()) * kFoldCycles;
  if (breaks && shape[last] % lanes_ != 0) gains_[value] += rows * kRowCycles;
  is_broken_[value] = breaks;
}

void Layouts::read_by_member(Var reader, Var operand, const Shape& order) {
  const Shape& shape = program_.type(operand).shape;
  const StridedView view = view_of(operand);
  if (is_laid_out(view.source)) {
    parents_[root(reader)] = root(view.source);
    return;
  }
  if (is_invariant_[view.source] || is_copied_[operand] || innermost_axis(shape) < 0) return;
  is_copied_[operand] = true;
  const auto is_strided = [&](int64_t axis) { return std::abs(view.strides[axis]) > 1; };
  gains_[reader] += distinct_elements(shape, view.strides) * kStridedCycles *
                    (is_strided(innermost_axis(shape)) - is_strided(order.back()));
}

void Layouts::read_by_other(Var operand) {
  const Shape& shape = program_.type(operand).shape;
  const StridedView view = view_of(operand);
  const int64_t last = innermost_axis(shape);
  if (!is_laid_out(view.source) || last < 0 || view.strides[last] == 0 || is_copied_[operand]) return;
  is_copied_[operand] = true;
  const Shape& stored = program_.type(view.source).shape;
  const bool is_along =
      std::abs(view.strides[last]) == row_major_strides(stored)[better_order(stored).value_or(Shape{0}).back()];
  gains_[view.source] += distinct_elements(shape, view.strides) * (is_along ? kStridedCycles : -kStridedCycles);
}

}  // namespace ramie::detail
