#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

// A broadcast is made in the better order and transposed back. That transposition then sinks through elementwise work
// until a reduction absorbs it.

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLeastWorthMoving = 2048;
constexpr int64_t kLongAxis = 16;

/// The order of the axes that puts the last long one last, if it is not there yet.
std::optional<Shape> better_order(const Shape& shape) {
  const int64_t rank = std::ssize(shape);
  int64_t axis = rank - 1;
  while (axis >= 0 && shape[axis] < kLongAxis) --axis;
  if (axis < 0 || product(shape) < kLeastWorthMoving || product(part(shape, axis + 1)) == 1) return {};
  return with_inserted(other_axes(rank, Shape{axis}), rank - 1, axis);
}

Var reordered_broadcast(Rewriter& r, Var x, const Shape& shape, const Shape& order) {
  const Shape own = r.type(x).shape;
  const Shape aligned = joined({Shape(shape.size() - own.size(), 1), own});
  const bool moves = aligned[order.back()] > 1 && product(part(aligned, order.back() + 1)) > 1;
  x = moves ? r.keep({P::materialize}, {r.transpose(r.reshape(x, aligned), order)})[0]
            : r.reshape(x, pick(aligned, order));
  return r.keep({P::broadcast, attr::NewShape{pick(shape, order)}}, {x})[0];
}

/// x in that order, if that takes no copy as large as x.
std::optional<Var> reordered(Rewriter& r, Var x, const Shape& order) {
  if (const Node* back = r.made_by(x, P::transpose);
      back && back->op.as<attr::Axes>().axes == inverse_permutation(order))
    return back->inputs[0];
  const Node* broadcast = r.made_by(x, P::broadcast);
  if (!broadcast || r.type(broadcast->inputs[0]).size() == r.type(x).size()) return {};
  return reordered_broadcast(r, broadcast->inputs[0], r.type(x).shape, order);
}

Vars moved(Rewriter& r, const Operation& op, const Vars& operands) {
  if (!is_elementwise(op.primitive) && op.primitive != P::reduce) return r.keep(op, operands);
  const std::optional<Shape> order = better_order(r.type(operands[0]).shape);
  if (!order) return r.keep(op, operands);
  Vars others;
  for (const Var x : operands) {
    const std::optional<Var> other = reordered(r, x, *order);
    if (!other) return r.keep(op, operands);
    others.push_back(*other);
  }
  if (op.primitive != P::reduce) return {r.transpose(r.keep(op, others)[0], inverse_permutation(*order))};

  const auto& how = op.as<attr::Reduce>();
  const Mask reduced = mask_of(*order, [&](int64_t axis) { return contains(how.axes, axis); });
  const Vars result =
      r.keep({P::reduce, attr::Reduce{how.combiner, filter(range(0, std::ssize(*order)), reduced)}}, others);
  return {r.transpose(result[0], sorting_order(filter(*order, ~reduced)))};
}

}  // namespace

ProgramPtr move_long_axes_last(const Program& program) { return Rewriter::rewrite(program, moved); }

}  // namespace ramie::detail
