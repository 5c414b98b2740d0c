#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// x moved along an axis, toward its end if `distance` is positive, with `filler` coming in.
Array shifted(const Array& x, int64_t axis, int64_t distance, const Array& filler) {
  std::vector<PadWidth> widths(x.ndim());
  widths[axis] = {distance, -distance};
  return pad(x, widths, filler);
}

/// Each tangent times the product of the other elements, which is that before it times that after it.
Array product_tangent(const Shape& axes, const Array& x, const Array& y, const Array& dx) {
  const int64_t last = y.ndim();
  const auto as_rows = [&](const Array& all) {
    return reshape(moveaxis(all, axes, range(last, x.ndim())),
                   with_inserted(y.shape(), last, product(pick(x.shape(), axes))));
  };
  const Array rows = as_rows(x);
  const Array before = cumprod(shifted(rows, last, 1, 1), {last});
  const Array after = cumprod(shifted(rows, last, -1, 1), {.axis = last, .reverse = true});
  return sum(as_rows(dx) * (before * after), {last});
}

Array reduce_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  const Primitive combiner = op.as<attr::Reduce>().combiner;
  const Shape& axes = op.as<attr::Reduce>().axes;
  if (combiner == P::add) return bind(op, {dx[0]});
  if (combiner == P::multiply) return product_tangent(axes, x[0], y, dx[0]);
  const Array attains = x[0] == expand_dims(y, axes);
  return sum(where(attains, dx[0], 0), {axes}) / sum(astype(attains, y.dtype()), {axes});
}

Arrays reduce_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const Primitive combiner = op.as<attr::Reduce>().combiner;
  const Shape& axes = op.as<attr::Reduce>().axes;
  if (combiner != P::add) fail_not_linear();
  return {broadcast_to(expand_dims(cotangents[0], axes), x[0].shape())};
}

Array reduce_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  attr::Reduce how = op.as<attr::Reduce>();
  for (int64_t& axis : how.axes) ++axis;
  return bind({P::reduce, how}, {operands.values[0]});
}

Array cumulative_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  const auto [combiner, axis, reverse] = op.as<attr::Cumulative>();
  if (combiner == P::add) return bind(op, {dx[0]});
  // The derivative of the same scan done by doubling: each round combines an element with the one `reach` before it.
  const Array identity = make_literal(identity_of(combiner, y.dtype()), y.dtype(), false);
  Duals running{x, dx};
  for (int64_t reach = 1; reach < y.shape()[axis]; reach *= 2) {
    const int64_t distance = reverse ? -reach : reach;
    const Array own = running.tangents[0];
    running.primals.push_back(shifted(running.primals[0], axis, distance, identity));
    running.tangents.push_back(shifted(own, axis, distance, 0));
    running = rules_for(combiner).jvp({combiner}, running);
    // An infinity would tie with the filler, and lose half its tangent.
    running.tangents[0] = where(shifted(ones(y.shape(), bool_), axis, distance, false), running.tangents[0], own);
  }
  return running.tangents[0];
}

Arrays cumulative_transposed(const Operation& op, const Arrays& /*x*/, const Arrays& cotangents) {
  const auto [combiner, axis, reverse] = op.as<attr::Cumulative>();
  if (combiner != P::add) fail_not_linear();
  return {cumsum(cotangents[0], {axis, !reverse})};
}

Array cumulative_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  const auto [combiner, axis, reverse] = op.as<attr::Cumulative>();
  return bind({P::cumulative, attr::Cumulative{combiner, axis + 1, reverse}}, {operands.values[0]});
}

}  // namespace

Rules reduce_rules() { return {jvp_from<reduce_tangent>, batch_from<reduce_batched>, reduce_transposed}; }
Rules cumulative_rules() {
  return {jvp_from<cumulative_tangent>, batch_from<cumulative_batched>, cumulative_transposed};
}

}  // namespace ramie::detail
