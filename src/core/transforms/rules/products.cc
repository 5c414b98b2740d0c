#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using Role = attr::Convolution::Role;

Arrays matmul_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  if (is_linear(x[0]) == is_linear(x[1])) fail_not_linear();
  if (is_linear(x[0])) return {bind(op, {cotangents[0], swapaxes(x[1], -1, -2)}), {}};
  return {{}, bind(op, {swapaxes(x[0], -1, -2), cotangents[0]})};
}

/// If only one factor is batched, its batch joins its rows or columns, which makes one large product.
Array matmul_batched(const Operation& op, const Marked& operands, int64_t size) {
  if (operands.marked[0] && operands.marked[1]) return bind_all(op, operands.values)[0];
  const size_t which = operands.marked[0] ? 0 : 1;
  Arrays factors = operands.values;
  const int64_t axis = factors[1 - which].ndim() - (which == 0 ? 2 : 1);
  factors[which] = fold_batch(factors[which], axis);
  return unfold_batch(bind_all(op, factors)[0], axis, size, operands.values[which].shape()[axis + 1]);
}

Role role_of_operand(const attr::Convolution& how, int operand) {
  return static_cast<Role>(operand + (operand >= how.result));
}

Arrays convolution_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  if (is_linear(x[0]) == is_linear(x[1])) fail_not_linear();
  const int linear = is_linear(x[0]) ? 0 : 1;
  attr::Convolution how = op.as<attr::Convolution>();
  Arrays tied = x;
  tied.insert(tied.begin() + how.result, cotangents[0]);
  how.result = role_of_operand(how, linear);
  how.shape = x[linear].shape();
  tied.erase(tied.begin() + how.result);
  return spread(bind_all({Primitive::convolution, how}, tied), Mask{linear == 0, linear == 1});
}

/// With a shared kernel the batch joins the images. Otherwise each of its elements becomes more groups.
Array convolution_batched(const Operation& op, const Marked& operands, int64_t size) {
  attr::Convolution how = op.as<attr::Convolution>();
  if (size == 0) return zeros_of(type_of(operands.values[0]).with_shape(with_inserted(how.shape, 0, 0)));
  const int kernel = how.result == Role::image ? 0 : 1;
  const bool shared_kernel = how.result != Role::kernel && !operands.marked[kernel];
  const int64_t axis = shared_kernel ? 0 : std::ssize(how.shape) - 1;
  Arrays folded = operands.values;
  for (int i = 0; i < 2; ++i) {
    if (!shared_kernel || i != kernel) folded[i] = fold_batch(batched_value(operands, i, size), axis);
  }
  const int64_t length = how.shape[axis];
  how.shape[axis] *= size;
  if (!shared_kernel) how.groups *= size;
  return unfold_batch(bind_all({Primitive::convolution, how}, folded)[0], axis, size, length);
}

}  // namespace

Rules matmul_rules() { return {jvp_from<bilinear_tangent>, batch_from<matmul_batched>, matmul_transposed}; }
Rules convolution_rules() {
  return {jvp_from<bilinear_tangent>, batch_from<convolution_batched>, convolution_transposed};
}

}  // namespace ramie::detail
