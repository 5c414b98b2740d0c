#include <optional>

#include "compiler/passes/passes.h"
#include "compiler/passes/simplify_arithmetic.h"
#include "core/ir/type_rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;
using Maybe = std::optional<Var>;

bool is_constant(const Rewriter& r, Var x, double value) {
  return constant_value(r, x) == Scalar::of(value).cast(r.type(x).dtype);
}

Maybe without_empty_operands(Rewriter& r, const Operation& op, const Vars& operands, const Type& result) {
  const Mask empty = mask_of(operands, [&](Var x) { return r.type(x).size() == 0; });
  const auto filled = [&](P combiner) { return r.filled(identity_of(combiner, result.dtype), result.shape); };
  if (result.size() == 0) return filled(P::add);
  if (!any(empty)) return {};
  switch (op.primitive) {
    case P::concatenate: return r.emit(op, filter(operands, ~empty));
    case P::scatter: return operands[0];
    case P::reduce: return filled(op.as<attr::Reduce>().combiner);
    case P::pad:
    case P::gather:
    case P::matmul:
    case P::convolution: return filled(P::add);
    default: return {};
  }
}

Maybe by_identity(const Rewriter& r, const Operation& op, const Vars& x, const Type& result) {
  switch (op.primitive) {
    case P::stop_gradient:
    case P::tag: return x[0];
    case P::bitcast:
    case P::convert: return r.type(x[0]).dtype == result.dtype ? Maybe(x[0]) : std::nullopt;
    case P::concatenate: return x.size() == 1 ? Maybe(x[0]) : std::nullopt;
    case P::multiply:
    case P::divide:
      if (is_constant(r, x[1], 1)) return x[0];
      return op.primitive == P::multiply && is_constant(r, x[0], 1) ? Maybe(x[1]) : std::nullopt;
    case P::add:  // For floats only minus zero changes nothing.
      return is_constant(r, x[1], -0.0) ? Maybe(x[0]) : is_constant(r, x[0], -0.0) ? Maybe(x[1]) : std::nullopt;
    case P::select:
      if (x[1] == x[2] || is_constant(r, x[0], 1)) return x[1];
      return is_constant(r, x[0], 0) ? Maybe(x[2]) : std::nullopt;
    default: return {};
  }
}

Maybe by_merging_views(Rewriter& r, const Operation& op, Var x, const Type& result) {
  if (op.primitive == P::transpose ? std::ranges::is_sorted(op.as<attr::Axes>().axes)
                                   : op.primitive != P::reverse && r.type(x).shape == result.shape) {
    return x;
  }
  if (const Var element = before_broadcast(r, x); element != x && r.type(element).size() == 1) {
    return r.broadcast(r.reshape(element, {}), result.shape);
  }
  if (op.primitive == P::reshape && r.type(x).rank() == 0) return r.broadcast(x, result.shape);
  const Node* inner = r.made_by(x, op.primitive);
  if (inner && (op.primitive == P::reshape || op.primitive == P::broadcast)) return r.emit(op, {inner->inputs[0]});
  if (inner && op.primitive == P::transpose) {
    return r.emit({P::transpose, attr::Axes{pick(inner->op.as<attr::Axes>().axes, op.as<attr::Axes>().axes)}},
                  {inner->inputs[0]});
  }
  return {};
}

/// Does elementwise work before a broadcast rather than after it.
Maybe by_sinking_broadcasts(Rewriter& r, const Operation& op, Vars operands, const Type& result) {
  Shape shape;
  for (Var& x : operands) broadcast_into(shape, r.type(x = before_broadcast(r, x)).shape);
  if (product(shape) == result.size()) return {};
  for (Var& x : operands) x = r.broadcast(x, shape);
  return r.broadcast(r.emit(op, operands), result.shape);
}

/// A scatter's updates, with all those for one place added up in the first of them, and zeros in the rest.
Var with_repeats_summed(Rewriter& r, const Node& scatter) {
  const attr::Scatter& how = scatter.op.as<attr::Scatter>();
  const Shape batch = part(r.type(scatter.inputs[1]).shape, 0, how.batch);
  const int64_t picks = product(part(r.type(scatter.inputs[1]).shape, how.batch));
  if (picks == 1) return scatter.inputs[2];
  const Shape pairs = joined({batch, Shape{picks, picks}});
  const auto spread = [&](const Shape& last) {
    return r.broadcast(r.reshape(scatter.inputs[1], joined({batch, last})), pairs);
  };
  const Var same = r.emit({P::equal}, {spread({picks, 1}), spread({1, picks})});
  const Var positions = r.broadcast(r.emit({P::iota, attr::Iota{int32, picks}}, {}), pairs);
  const Var candidates = r.emit({P::select}, {same, positions, r.filled(Scalar::highest(int32), pairs)});
  const Var first = r.emit({P::reduce, attr::Reduce{P::minimum, {how.batch + 1}}}, {candidates});
  const Type updates = r.type(scatter.inputs[2]);
  const Shape rows = with_entry(r.type(scatter.inputs[0]).shape, how.axis, picks);
  return r.reshape(r.emit(scatter.op, {r.filled({updates.dtype}, rows), first, r.reshape(scatter.inputs[2], rows)}),
                   updates.shape);
}

/// The gradient of an indexed array is a scatter into zeros. A loop that adds those up need not touch the whole array.
Maybe by_scattering_into_addend(Rewriter& r, const Vars& operands, const Type& result) {
  for (const size_t side : {1, 0}) {
    const Node* reshape = r.made_by(operands[side], P::reshape);
    const Node* found = r.made_by(reshape ? reshape->inputs[0] : operands[side], P::scatter);
    if (!found || found->op.as<attr::Scatter>().combiner != P::add || !is_constant(r, found->inputs[0], 0)) continue;
    Node scatter = *found;
    const int64_t picks = product(part(r.type(scatter.inputs[1]).shape, scatter.op.as<attr::Scatter>().batch));
    if (r.type(scatter.inputs[2]).size() * 2 > result.size() ||
        r.type(scatter.inputs[1]).size() > 4 * result.size() / picks)
      continue;
    // Added one by one, updates that cancel could overflow the addend or swamp it.
    if (is_floating(result.dtype)) scatter.inputs[2] = with_repeats_summed(r, scatter);
    scatter.inputs[0] = r.reshape(operands[1 - side], r.type(scatter.inputs[0]).shape);
    return r.reshape(r.emit(scatter.op, scatter.inputs), result.shape);
  }
  return {};
}

/// The parts of a pad or a concatenation along one axis.
Vars parts_along(Rewriter& r, Var x, int64_t axis) {
  if (const Node* joint = r.made_by(x, P::concatenate); joint && joint->op.as<attr::Concatenate>().axis == axis)
    return joint->inputs;
  const Node* pad = r.made_by(x, P::pad);
  if (!pad) return {};
  const Type type = r.type(x);
  const Var inner = pad->inputs[0];
  const int64_t low = pad->op.as<attr::Pad>().low[axis];
  const Shape slab = with_entry(type.shape, axis, 1);
  if (r.type(inner).shape != slab) return {};
  Vars parts(type.shape[axis], r.filled(Scalar::of(0).cast(type.dtype), slab));
  parts[low] = inner;
  return parts;
}

/// The gradient of x[0], x[1], ... is a sum of pads, in which each term would be computed for each element.
Maybe by_joining_pads(Rewriter& r, const Vars& operands, const Type& result) {
  constexpr int64_t kMostParts = 32, kLeastPartSize = 64;
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    const int64_t count = result.shape[axis];
    if (count < 3 || count > kMostParts || result.size() < count * kLeastPartSize) continue;
    Vars a = parts_along(r, operands[0], axis);
    const Vars b = parts_along(r, operands[1], axis);
    if (std::ssize(a) != count || std::ssize(b) != count) continue;
    for (int64_t i = 0; i < count; ++i)
      a[i] = is_constant(r, a[i], 0) ? b[i] : is_constant(r, b[i], 0) ? a[i] : r.emit({P::add}, {a[i], b[i]});
    return r.emit({P::concatenate, attr::Concatenate{axis}}, a);
  }
  return {};
}

/// A batched loop keeps the old array for the elements that have ended. Dropping their updates does not copy it.
Maybe by_dropping_updates(Rewriter& r, const Vars& operands, const Type& result) {
  const auto unshaped = [&](Var x) { return r.made_by(x, P::reshape) ? r.made_by(x, P::reshape)->inputs[0] : x; };
  const Node* found = r.made_by(unshaped(operands[1]), P::scatter);
  if (!found || unshaped(found->inputs[0]) != unshaped(operands[2]) ||
      r.type(found->inputs[2]).size() * 4 > result.size())
    return {};
  Node scatter = *found;
  const Var condition = before_broadcast(r, operands[0]);
  const Shape own = r.type(condition).shape, places = r.type(scatter.inputs[1]).shape,
              into = r.type(scatter.inputs[0]).shape;
  const int64_t choices = product(own);
  int64_t leading = std::ssize(own);
  while (leading > 0 && own[leading - 1] == 1) --leading;
  if (leading > 0 && (own.size() != result.shape.size() || part(own, 0, leading) != part(result.shape, 0, leading)))
    return {};

  const attr::Scatter& how = scatter.op.as<attr::Scatter>();
  const Type index{r.type(scatter.inputs[1]).dtype, places};
  const auto number = [&](int64_t value) { return r.filled(Scalar::of(value).cast(index.dtype), places); };
  Var holds = kNoVar;
  if (product(part(into, 0, how.batch)) % choices == 0) {
    holds = r.reshape(r.broadcast(r.reshape(condition, {choices, 1}), {choices, index.size() / choices}), places);
  } else if (how.axis == 0 && into[0] % choices == 0) {
    const Var owners = r.emit({P::truncate_divide}, {scatter.inputs[1], number(into[0] / choices)});
    holds = r.emit({P::gather, attr::Gather{0}}, {r.reshape(condition, {choices}), owners});
  } else {
    return {};
  }
  scatter.inputs[1] = r.emit({P::select}, {holds, scatter.inputs[1], number(-1)});
  return r.reshape(r.emit(scatter.op, scatter.inputs), result.shape);
}

/// The one slice of x along its first axis, if x is made of views that repeat it.
Maybe repeated_slice(Rewriter& r, Var x) {
  const Shape shape = r.type(x).shape;
  if (const Node* broadcast = r.made_by(x, P::broadcast)) {
    const Var source = broadcast->inputs[0];
    const Shape own = r.type(source).shape;
    if (own.size() == shape.size() && own[0] != 1) return {};
    return r.broadcast(r.reshape(source, part(own, own.size() == shape.size())), part(shape, 1));
  }
  if (const Node* transpose = r.made_by(x, P::transpose); transpose && transpose->op.as<attr::Axes>().axes[0] == 0) {
    const Shape axes = sorting_order(sorting_order(part(transpose->op.as<attr::Axes>().axes, 1)));
    const Maybe inner = repeated_slice(r, transpose->inputs[0]);
    return inner ? Maybe(r.transpose(*inner, axes)) : inner;
  }
  const Node* reshape = r.made_by(x, P::reshape);
  if (!reshape || r.type(reshape->inputs[0]).rank() == 0 || r.type(reshape->inputs[0]).shape[0] != shape[0]) return {};
  const Maybe inner = repeated_slice(r, reshape->inputs[0]);
  return inner ? Maybe(r.reshape(*inner, part(shape, 1))) : inner;
}

/// Vectors that each meet the same matrix are one matrix themselves.
Maybe by_stacking_vectors(Rewriter& r, const Vars& operands, const Type& result) {
  if (result.rank() != 3 || result.shape[0] == 1) return {};
  for (const size_t side : {0, 1}) {
    const Maybe matrix = result.shape[1 + side] == 1 ? repeated_slice(r, operands[1 - side]) : std::nullopt;
    if (!matrix) continue;
    const Var vectors = r.reshape(operands[side], {result.shape[0], r.type(operands[0]).shape[2]});
    return r.reshape(r.emit({P::matmul}, {vectors, side == 0 ? *matrix : r.transpose(*matrix, {1, 0})}), result.shape);
  }
  return {};
}

Vars simplified(Rewriter& r, const Operation& op, const Vars& operands) {
  if (!has_one_result(op.primitive) || op.primitive == Primitive::extension) return r.keep(op, operands);
  if (op.primitive == P::move) {
    const Node* back = r.made_by(operands[0], P::move);
    return back ? back->inputs : r.keep(op, operands);
  }
  if (op.primitive == P::constant) return {r.filled(op.as<attr::Constant>().value, {})};

  std::vector<Type> types;
  for (const Var x : operands) types.push_back(r.type(x));
  OperandTypes pointers;
  for (const Type& type : types) pointers.push_back(&type);
  const Type result = infer_type(op, pointers);

  Maybe simpler = without_empty_operands(r, op, operands, result);
  if (!simpler) simpler = by_identity(r, op, operands, result);
  if (!simpler && op.primitive == P::add) simpler = by_scattering_into_addend(r, operands, result);
  const auto is_pad = [&](Var x) { return r.made_by(x, P::pad) != nullptr; };
  if (!simpler && op.primitive == P::add && std::ranges::any_of(operands, is_pad))
    simpler = by_joining_pads(r, operands, result);
  if (!simpler && op.primitive == P::select) simpler = by_dropping_updates(r, operands, result);
  if (!simpler && op.primitive == P::matmul) simpler = by_stacking_vectors(r, operands, result);
  if (!simpler && is_view(op.primitive)) simpler = by_merging_views(r, op, operands[0], result);
  if (!simpler && is_elementwise(op.primitive)) simpler = by_sinking_broadcasts(r, op, operands, result);
  if (!simpler) simpler = by_known_operands(r, op, operands, result);
  return simpler ? Vars{*simpler} : r.keep(op, operands);
}

}  // namespace

ProgramPtr simplify(const Program& program) { return Rewriter::rewrite(program, simplified); }

}  // namespace ramie::detail
