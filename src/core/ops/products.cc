#include "core/ops/promotion.h"

namespace ramie {

using namespace detail;

namespace {

void require_inner_sizes(const Array& a, int64_t a_axis, const Array& b, int64_t b_axis) {
  if (a.shape(a_axis) != b.shape(b_axis)) fail("inner sizes differ: {} times {}", type_name(a), type_name(b));
}

}  // namespace

Array dot_general(const Operand& a, const Operand& b, const DotAxes& axes) {
  const Scope scope("dot_general", a.where);
  const Shape paired_a = normalize_axes(joined({axes.batch_a, axes.contract_a}), a.ndim());
  const Shape paired_b = normalize_axes(joined({axes.batch_b, axes.contract_b}), b.ndim());
  if (axes.batch_a.size() != axes.batch_b.size() || pick(a.shape(), paired_a) != pick(b.shape(), paired_b)) {
    fail("axes {} of {} do not match axes {} of {}", to_string(paired_a), type_name(a), to_string(paired_b),
         type_name(b));
  }
  const int64_t batch_rank = std::ssize(axes.batch_a);
  const Shape batch = pick(a.shape(), part(paired_a, 0, batch_rank));
  const WeakDType dtype = promote(weak_dtype(a), weak_dtype(b));
  const auto as_matrices = [&](const Array& x, const Shape& paired, const Shape& rows, const Shape& columns) {
    const Array ordered =
        transpose(widened(promote_to(x, dtype)), joined({part(paired, 0, batch_rank), rows, columns}));
    return reshape(ordered, joined({batch, Shape{product(pick(x.shape(), rows)), product(pick(x.shape(), columns))}}));
  };
  const Shape free_a = other_axes(a.ndim(), paired_a);
  const Shape free_b = other_axes(b.ndim(), paired_b);
  const Array matrices = bind({Primitive::matmul}, {as_matrices(a, paired_a, free_a, part(paired_a, batch_rank)),
                                                    as_matrices(b, paired_b, part(paired_b, batch_rank), free_b)});
  return narrowed(reshape(matrices, joined({batch, pick(a.shape(), free_a), pick(b.shape(), free_b)})), dtype);
}

Array matmul(const Operand& a, const Operand& b) {
  const Scope scope("matmul", a.where);
  if (a.ndim() == 0 || b.ndim() == 0) fail("a scalar is no matrix: {} times {}; use *", type_name(a), type_name(b));
  if (a.ndim() == 1 || b.ndim() <= 2) return dot(a, b);
  require_inner_sizes(a, -1, b, -2);
  Shape batch = part(a.shape(), 0, a.ndim() - 2);
  if (!broadcast_into(batch, part(b.shape(), 0, b.ndim() - 2))) {
    fail("the batch sizes do not broadcast: {} times {}", type_name(a), type_name(b));
  }
  const auto batched = [&](const Array& x) { return broadcast_to(x, joined({batch, part(x.shape(), x.ndim() - 2)})); };
  const Shape batch_axes = range(0, std::ssize(batch));
  return dot_general(batched(a), batched(b), {{-1}, {-2}, batch_axes, batch_axes});
}

Array dot(const Operand& a, const Operand& b) {
  const Scope scope("dot", a.where);
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  const int64_t inner = b.ndim() == 1 ? 0 : -2;
  require_inner_sizes(a, -1, b, inner);
  return dot_general(a, b, {.contract_a = {-1}, .contract_b = {inner}});
}

Array outer(const Operand& a, const Operand& b) {
  const Scope scope("outer", a.where);
  return reshape(a, {a.size(), 1}) * ravel(b);
}

Array kron(const Operand& a, const Operand& b) {
  const Scope scope("kron", a.where);
  const int64_t rank = std::max(a.ndim(), b.ndim());
  Shape outer_sizes, inner_sizes, sizes;
  for (int64_t axis = -rank; axis < 0; ++axis) {
    const int64_t blocks = axis < -a.ndim() ? 1 : a.shape(axis), each = axis < -b.ndim() ? 1 : b.shape(axis);
    outer_sizes.append(Shape{blocks, 1});
    inner_sizes.append(Shape{1, each});
    sizes.push_back(blocks * each);
  }
  return reshape(reshape(a, outer_sizes) * reshape(b, inner_sizes), sizes);
}

Array cross(const Operand& a, const Operand& b, int64_t axis) {
  const Scope scope("cross", a.where);
  const std::vector<Array> u = unstack(a, axis), v = unstack(b, axis);
  if (u.size() != 3 || v.size() != 3) fail("needs vectors of 3 elements, not {} and {}", u.size(), v.size());
  return stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]}, axis);
}

}  // namespace ramie
