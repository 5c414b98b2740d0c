#include "core/ir/relayout.h"

namespace ramie::detail {
namespace {

using P = Primitive;

struct Emitter {
  ProgramBuilder& builder;
  SourceLocation where;

  Var add(Operation op, Vars operands) const { return builder.add(std::move(op), std::move(operands), where)[0]; }
  Var index(const Peers& peers) const { return add({P::axis_index, attr::Collective{peers}}, {}); }

  Var join(Var block, int64_t axis, const Peers& peers) const {
    const Shape shape = builder.type(block).shape;
    const Var all = add({P::all_gather, attr::Collective{peers}}, {block});
    const Var beside = add({P::transpose, attr::Axes{with_inserted(range(1, std::ssize(shape) + 1), axis, 0)}}, {all});
    return add({P::reshape, attr::NewShape{with_entry(shape, axis, shape[axis] * peers.size())}}, {beside});
  }

  Var cut(Var x, int64_t axis, const Peers& peers) const {
    const Shape& shape = builder.type(x).shape;
    const Shape pieces = with_inserted(with_entry(shape, axis, shape[axis] / peers.size()), axis, peers.size());
    const Var all = add({P::reshape, attr::NewShape{pieces}}, {x});
    return add({P::gather, attr::Gather{axis}}, {all, index(peers)});
  }
};

/// The mesh's axes that split one axis in `layout` beyond those that it begins with in `other` too.
Shape axes_beyond(Layout layout, Layout other, int64_t axis) {
  if (!layout) return {};
  const Sizes own = layout->axes_for(axis);
  const Sizes shared = other && other->mesh == layout->mesh ? other->axes_for(axis) : Sizes();
  return {std::ranges::mismatch(own, shared).in1, own.end()};
}

}  // namespace

Var add_relayout(ProgramBuilder& builder, Var block, Layout from, Layout to, SourceLocation where) {
  const Emitter emit{builder, where};
  const bool on_host = builder.type(block).on_host();
  const int64_t rank = builder.type(block).rank();
  if (on_host) block = emit.add({P::move, attr::Place{MemoryKind::device}}, {block});
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (const Shape axes = axes_beyond(from, to, axis); !axes.empty())
      block = emit.join(block, axis, {from->mesh, axes});
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (const Shape axes = axes_beyond(to, from, axis); !axes.empty()) block = emit.cut(block, axis, {to->mesh, axes});
  }
  return on_host ? emit.add({P::move, attr::Place{MemoryKind::host}}, {block}) : block;
}

Var add_iota_block(ProgramBuilder& builder, const Type& whole, Layout layout, SourceLocation where) {
  const Emitter emit{builder, where};
  const Shape block = layout->block_shape(whole.shape);
  const auto spread = [&](Var x) { return emit.add({P::broadcast, attr::NewShape{block}}, {x}); };
  const auto number = [&](int64_t value) {
    return spread(emit.add({P::constant, attr::Constant{Scalar::of(value)}}, {}));
  };
  const auto times_plus = [&](Var x, int64_t factor, Var y) {
    return emit.add({P::add}, {emit.add({P::multiply}, {x, number(factor)}), y});
  };
  Var position = number(0);
  for (int64_t axis = 0; axis < whole.rank(); ++axis) {
    const Sizes axes = layout->axes_for(axis);
    const Var index =
        emit.add({P::convert, attr::Cast{int64}}, {emit.index({layout->mesh, {axes.begin(), axes.end()}})});
    const Var within = emit.add({P::reshape, attr::NewShape{with_entry(Shape(whole.rank(), 1), axis, block[axis])}},
                                {emit.add({P::iota, attr::Iota{int64, block[axis]}}, {})});
    position = times_plus(position, whole.shape[axis], times_plus(spread(index), block[axis], spread(within)));
  }
  return emit.add({P::convert, attr::Cast{whole.dtype}}, {position});
}

}  // namespace ramie::detail
