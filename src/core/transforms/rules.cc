#include "core/transforms/rules.h"

#include "core/ir/type_rules.h"

namespace ramie::detail {

Rules rules_for(Primitive primitive) {
  using P = Primitive;
  if (is_elementwise(primitive)) return elementwise_rules();
  if (is_view(primitive) || primitive == P::pad || primitive == P::concatenate) return layout_rules();
  if (primitive == P::callback || primitive == P::io_callback) return callback_rules();
  if (is_effect(primitive)) return effect_rules();
  if (is_mesh_cast(primitive)) return mesh_cast_rules();
  if (is_collective(primitive)) return collective_rules();
  switch (primitive) {
    case P::extension: return extension_rules();
    case P::across_batch: return across_batch_rules();
    case P::gather: return gather_rules();
    case P::scatter: return scatter_rules();
    case P::reduce: return reduce_rules();
    case P::cumulative: return cumulative_rules();
    case P::argsort: return argsort_rules();
    case P::matmul: return matmul_rules();
    case P::convolution: return convolution_rules();
    case P::factorize: return factorize_rules();
    case P::triangular_solve: return triangular_solve_rules();
    case P::move: return move_rules();
    case P::call:
    case P::compute_on: return call_rules();
    case P::checkpoint: return checkpoint_rules();
    case P::cond: return cond_rules();
    case P::scan: return scan_rules();
    case P::while_loop: return while_rules();
    case P::custom_jvp: return custom_jvp_rules();
    case P::linear_solve: return linear_solve_rules();
    case P::fft: return fft_rules();
    case P::custom_linear: return custom_linear_rules();
    default: return {};  // constant, iota and axis_index have no operands.
  }
}

Array linear_tangent(const Operation& op, const Arrays& x, const Array& /*y*/, const Arrays& dx) {
  Arrays operands;
  for (size_t i = 0; i < x.size(); ++i) operands.push_back(is_inexact(x[i].dtype()) ? or_zeros(dx[i], x[i]) : x[i]);
  return bind_all(op, operands)[0];
}

Array bilinear_tangent(const Operation& op, const Arrays& x, const Array& /*y*/, const Arrays& dx) {
  const Array by_first = dx[0].defined() ? bind(op, {dx[0], x[1]}) : Array();
  return add_tangents(by_first, dx[1].defined() ? bind(op, {x[0], dx[1]}) : Array());
}

Array fold_batch(const Array& x, int64_t axis) {
  const Shape element = part(x.shape(), 1);
  return reshape(moveaxis(x, 0, axis), with_entry(element, axis, x.shape()[0] * element[axis]));
}

Array unfold_batch(const Array& x, int64_t axis, int64_t size, int64_t length) {
  return moveaxis(reshape(x, with_inserted(with_entry(x.shape(), axis, length), axis, size)), axis, 0);
}

Marked batch_by_loop(const Operation& op, const Marked& operands, int64_t size) {
  if (std::ranges::any_of(op.programs, [](const ProgramPtr& inner) { return inner->uses(Primitive::across_batch); }))
    fail("a collective over a vmap's axis is in a branch or a loop that the elements take one at a time; move it out");
  const Arrays shared = filter(operands.values, ~operands.marked);
  const Arrays mapped = filter(operands.values, operands.marked);
  Types types = types_of(shared);
  for (const Array& x : mapped) types.push_back(unstacked(type_of(x)));
  const ProgramPtr body = trace_program(types, [&](const Arrays& inputs) {
    return bind_all(op, spread(tail(inputs, shared.size()), operands.marked, head(inputs, shared.size())));
  });
  const Operation loop{Primitive::scan, attr::Scan{shared.size(), 0, size, false}, {body}};
  return {bind_all(loop, concat(shared, mapped)), Mask(body->outputs().size(), true)};
}

void fail_not_linear() {
  fail("a custom_jvp rule must be linear in its tangents for reverse mode, and this operation on them is not");
}

void fail_forward_mode_of_custom_vjp() {
  fail("a custom_vjp function has no forward-mode derivative; use reverse mode, or custom_jvp");
}

Rules extension_rules() {
  return {[](const Operation& op, const Duals& operands) { return op.extension()->rules().jvp(op, operands); },
          [](const Operation& op, const Marked& operands, int64_t size) {
            return op.extension()->rules().batch(op, operands, size);
          },
          [](const Operation& op, const Arrays& operands, const Arrays& cotangents) {
            return op.extension()->rules().transpose(op, operands, cotangents);
          }};
}

Rules effect_rules() {
  return {.jvp = [](const Operation& op, const Duals& operands) { return Duals{bind_all(op, operands.primals), {}}; },
          .batch = batch_by_loop};
}

}  // namespace ramie::detail
