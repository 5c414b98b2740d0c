#pragma once

#include "core/ops/promotion.h"
#include "core/transforms/program_transforms.h"

namespace ramie::detail {

/// How one primitive is transformed. Rules are written with ordinary operations, which a trace records, and are called
/// only if some operand is perturbed, linear, batched or unknown.
struct Rules {
  Duals (*jvp)(const Operation& op, const Duals& operands) = nullptr;
  Marked (*batch)(const Operation& op, const Marked& operands, int64_t size) = nullptr;
  /// Only for linear primitives. The linear operands are placeholders; the result has a cotangent for each operand.
  Arrays (*transpose)(const Operation& op, const Arrays& operands, const Arrays& cotangents) = nullptr;
  /// Only for primitives with sub-programs: binds one operation for the known results, and one for the rest.
  Marked (*split)(const Operation& op, const Marked& operands) = nullptr;
};

Rules rules_for(Primitive primitive);

Rules elementwise_rules();
Rules layout_rules();
Rules gather_rules();
Rules scatter_rules();
Rules reduce_rules();
Rules cumulative_rules();
Rules argsort_rules();
Rules matmul_rules();
Rules convolution_rules();
Rules factorize_rules();
Rules triangular_solve_rules();
Rules linear_solve_rules();
Rules fft_rules();
Rules callback_rules();
Rules effect_rules();
Rules move_rules();
Rules mesh_cast_rules();
Rules collective_rules();
Rules across_batch_rules();
Rules extension_rules();
Rules call_rules();
Rules checkpoint_rules();
Rules cond_rules();
Rules scan_rules();
Rules while_rules();
Rules custom_jvp_rules();
Rules custom_linear_rules();

inline bool is_linear(const Array& operand) { return !is_tracer(operand) && !Trace::has_value(operand); }

/// The sum of two tangents, either of which may be a known zero.
inline Array add_tangents(const Array& a, const Array& b) { return !a.defined() ? b : !b.defined() ? a : a + b; }
inline Array or_zeros(const Array& tangent, const Array& like) {
  return tangent.defined() ? tangent : zeros_of(type_of(like));
}

/// Makes a jvp rule from the tangent of an operation's one result `y`. Only inexact arrays have tangents.
template <Array (*Tangent)(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx)>
Duals jvp_from(const Operation& op, const Duals& operands) {
  const Array y = bind_all(op, operands.primals)[0];
  const Array dy = is_inexact(y.dtype()) ? Tangent(op, operands.primals, y, operands.tangents) : Array();
  return {{y}, {dy.defined() ? promote_to(dy, weak_dtype(y)) : dy}};
}

/// Makes a batch rule from an operation's one batched result.
template <Array (*Batch)(const Operation& op, const Marked& operands, int64_t size)>
Marked batch_from(const Operation& op, const Marked& operands, int64_t size) {
  return {{Batch(op, operands, size)}, {true}};
}

/// The tangent of an operation that is linear in all its float operands at once.
Array linear_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx);
/// The tangent of a product.
Array bilinear_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx);

/// Folds the batch axis into `axis` of an element, as its most significant part.
Array fold_batch(const Array& x, int64_t axis);
/// The inverse, for elements whose size along `axis` is `length`.
Array unfold_batch(const Array& x, int64_t axis, int64_t size, int64_t length);

/// Binds an operation that has one program, with another.
Arrays rebind(const Operation& op, const ProgramPtr& program, const Arrays& operands);

/// The batch rule of last resort: a scan over the batch.
Marked batch_by_loop(const Operation& op, const Marked& operands, int64_t size);

[[noreturn]] void fail_not_linear();
[[noreturn]] void fail_forward_mode_of_custom_vjp();

/// Marks a loop's carries until the body marks no new one. `derive(inputs, forced)` transforms the body; its result for
/// the final marks is returned, and `inputs` is left at them.
template <class Derive>
auto settle_carries(const Program& body, size_t constants, size_t carries, Mask& inputs, const Derive& derive) {
  while (true) {
    const Mask marked = head(tail(inputs, constants), carries);
    auto derived = derive(inputs, concat(marked, Mask(body.outputs().size() - carries)));
    if (head(derived.outputs, carries) == marked) return derived;
    for (size_t i = 0; i < carries; ++i) inputs[constants + i] = derived.outputs[i];
  }
}

}  // namespace ramie::detail
