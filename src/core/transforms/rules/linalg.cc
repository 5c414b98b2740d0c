#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

/// The others' derivatives are in core/ops/factorizations.cc, where each factor has a tangent of its own.
Duals factors_have_no_derivative(const Operation& op, const Duals& /*operands*/) {
  if (const auto kind = op.as<attr::Factorize>().kind; kind != attr::Factorize::qr && kind != attr::Factorize::svd)
    fail("Schur and Hessenberg forms, and left eigenvectors, have no derivative");
  fail("the complete factors of a matrix that is not square have no derivative; ask for the reduced ones");
}

Array factorize_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  return bind(op, {operands.values[0]});
}

// A x = b, so A dx = db - dA x.
Array solution_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  if (!dx[0].defined()) return bind(op, {x[0], dx[1]});
  const auto [lower, transposed, unit_diagonal] = op.as<attr::Triangular>();
  const Array da = lower ? tril(dx[0], unit_diagonal ? -1 : 0) : triu(dx[0], unit_diagonal ? 1 : 0);
  return bind(op, {x[0], add_tangents(dx[1], -matmul(transposed ? swapaxes(da, -1, -2) : da, y))});
}

Arrays solution_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  if (is_linear(x[0])) fail_not_linear();
  attr::Triangular how = op.as<attr::Triangular>();
  how.transposed = !how.transposed;
  return {{}, bind({op.primitive, how}, {x[0], cotangents[0]})};
}

/// With a shared matrix, the batch joins the columns of the right side.
Array solution_batched(const Operation& op, const Marked& operands, int64_t size) {
  const Array b = batched_value(operands, 1, size);
  if (operands.marked[0]) return bind(op, {operands.values[0], b});
  const int64_t axis = b.ndim() - 2;
  return unfold_batch(bind(op, {operands.values[0], fold_batch(b, axis)}), axis, size, b.shape().back());
}

}  // namespace

Rules factorize_rules() { return {factors_have_no_derivative, batch_from<factorize_batched>}; }
Rules triangular_solve_rules() {
  return {jvp_from<solution_tangent>, batch_from<solution_batched>, solution_transposed};
}

}  // namespace ramie::detail
