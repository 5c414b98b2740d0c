#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// The places that a gather or a scatter addresses, for more of either.
struct Places {
  int64_t axis, batch;
  Array indices;

  Array gather(const Array& x) const { return bind({P::gather, attr::Gather{axis, batch}}, {x, indices}); }
  Array scatter(Primitive combiner, const Array& x, const Array& updates) const {
    return narrowed(bind({P::scatter, attr::Scatter{axis, batch, combiner}}, {widened(x), indices, widened(updates)}),
                    weak_dtype(x));
  }
};

template <class Attr>
Places places_of(const Operation& op, const Arrays& operands) {
  return {op.as<Attr>().axis, op.as<Attr>().batch, operands[1]};
}

Arrays gather_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  if (is_linear(x[1])) fail_not_linear();
  return {places_of<attr::Gather>(op, x).scatter(P::add, zeros_of(type_of(x[0])), cotangents[0]), {}};
}

Array gather_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  const auto [axis, batch, indices] = places_of<attr::Gather>(op, operands.values);
  const Array& x = operands.values[0];
  if (!operands.marked[0]) return moveaxis(Places{axis, batch, moveaxis(indices, 0, batch)}.gather(x), axis, 0);
  if (!operands.marked[1]) return moveaxis(Places{axis + 1, batch, indices}.gather(moveaxis(x, 0, batch)), batch, 0);
  return Places{axis + 1, batch + 1, indices}.gather(x);
}

/// For each update, the product of the others that share its place. Zeros are counted, since none can be divided out.
Array product_of_others(const Places& at, const Array& x, const Array& updates) {
  const auto at_place = [&](Primitive combiner, const Array& values) {
    return at.gather(at.scatter(combiner, filled(type_of(x), identity_of(combiner, x.dtype())), values));
  };
  const Array is_zero = updates == 0;
  const Array nonzero = where(is_zero, 1, updates);
  const Array zero = where(is_zero, updates, 0);  // Worth 0, but it carries the next derivative.
  const Array other_zeros = at_place(P::add, astype(is_zero, x.dtype())) - is_zero;
  const Array zero_factor = where(other_zeros == 0, 1, where(other_zeros == 1, at_place(P::add, zero) - zero, 0));
  return at_place(P::multiply, nonzero) / nonzero * zero_factor;
}

Array scatter_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  const Primitive combiner = op.as<attr::Scatter>().combiner;
  if (combiner == P::select || combiner == P::add) return linear_tangent(op, x, y, dx);
  const Places at = places_of<attr::Scatter>(op, x);
  const Array& updates = x[2];
  if (combiner == P::multiply) {
    Array by_operand = dx[0].defined() ? dx[0] * at.scatter(P::multiply, ones_like(y), updates) : Array();
    if (!dx[2].defined()) return by_operand;
    return add_tangents(by_operand,
                        x[0] * at.scatter(P::add, zeros_like(y), dx[2] * product_of_others(at, y, updates)));
  }
  // The values that attain an extreme share it.
  const Array kept = x[0] == y;
  const Array taken = updates == at.gather(y);
  const Array total = at.scatter(P::add, where(kept, or_zeros(dx[0], y), 0), where(taken, or_zeros(dx[2], updates), 0));
  return total / at.scatter(P::add, astype(kept, y.dtype()), astype(taken, y.dtype()));
}

/// Which updates are the last for their place, and so are not overwritten.
Array survivors(const Places& at, const Array& x, const Array& updates) {
  const Shape picks = part(at.indices.shape(), at.batch);
  const Shape batch = part(x.shape(), 0, at.batch);
  const Places flat{at.batch, at.batch, at.indices};
  const DType dtype = index_dtype(product(picks));
  const Array order = broadcast_to(reshape(iota(dtype, product(picks)), picks), at.indices.shape());
  const Array last =
      flat.gather(flat.scatter(P::select, zeros(joined({batch, Shape{x.shape()[at.axis]}}), dtype), order));
  const int64_t trailing = updates.ndim() - at.axis - std::ssize(picks);
  return reshape(last == order, joined({batch, Shape(at.axis - at.batch, 1), picks, Shape(trailing, 1)}));
}

Arrays scatter_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const Primitive combiner = op.as<attr::Scatter>().combiner;
  if (is_linear(x[1]) || (combiner != P::add && combiner != P::select)) fail_not_linear();
  const Places at = places_of<attr::Scatter>(op, x);
  const Array& ct = cotangents[0];
  if (combiner == P::add) return {ct, {}, at.gather(ct)};
  const bool single = product(part(at.indices.shape(), at.batch)) == 1;
  return {at.scatter(P::select, ct, zeros_of(type_of(x[2]))),
          {},
          single ? at.gather(ct) : where(survivors(at, x[0], x[2]), at.gather(ct), 0)};
}

Array scatter_batched(const Operation& op, const Marked& operands, int64_t size) {
  const auto [axis, batch, combiner] = op.as<attr::Scatter>();
  const Array x = batched_value(operands, 0, size);
  const Array updates = batched_value(operands, 2, size);
  if (operands.marked[1]) return Places{axis + 1, batch + 1, operands.values[1]}.scatter(combiner, x, updates);
  const Places shared{axis + 1, batch, operands.values[1]};
  return moveaxis(shared.scatter(combiner, moveaxis(x, 0, batch), moveaxis(updates, 0, batch)), batch, 0);
}

Array argsort_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  return bind(op, {operands.values[0]});
}

Duals argsort_jvp(const Operation& op, const Duals& operands) { return {bind_all(op, operands.primals), {Array()}}; }

}  // namespace

Rules gather_rules() { return {jvp_from<linear_tangent>, batch_from<gather_batched>, gather_transposed}; }
Rules scatter_rules() { return {jvp_from<scatter_tangent>, batch_from<scatter_batched>, scatter_transposed}; }
Rules argsort_rules() { return {argsort_jvp, batch_from<argsort_batched>}; }

}  // namespace ramie::detail
