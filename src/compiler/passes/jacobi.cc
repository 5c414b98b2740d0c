#include "compiler/passes/jacobi.h"

#include "compiler/passes/loop_matrices.h"

// Rows are rotated in pairs. Each has a vector v, and then A v. A step turns each row of the upper half with the same
// row of the lower, and the rows then change places as the players of a round-robin tournament do.

namespace ramie::detail::jacobi {
namespace {

using P = Primitive;

Stack row_products(const Stack& a, const Stack& b) { return (a * b).reduced(P::add); }

/// By which to divide, so that no square overflows.
Stack scale_of(const Stack& a) {
  const Stack largest = a.flattened().with(P::abs).reduced(P::maximum);
  return select(largest.equals(0), a.like(1), largest);
}

/// Makes the vectors' images orthogonal to the other vectors if `is_symmetric`, and else to each other.
Stack rotated(const Stack& images, bool is_symmetric) {
  const int64_t count = images.rows(), half = (count + 1) / 2;
  const Stack position = images.transposed().positions();
  Stack rows =
      Stack::side_by_side({select(position.equals(position.transposed()), images.like(1), images.like(0)), images});
  if (count == 1) return rows;
  rows = rows.transposed().widened(count % 2).transposed();  // A row of zeros never turns.

  const double epsilon = itemsize(images.rewriter().type(images.var()).dtype) == 4 ? 0x1p-24 : 0x1p-53;
  const auto step = [&](const Stacks& given, const looped::Step& /*k*/) -> Stacks {
    const Stack upper = given[0].row(0, half), lower = given[0].row(half, half), one = upper.like(1);
    const auto image = [&](const Stack& x) { return x.column(count, images.columns()); };
    const auto with = [&](const Stack& x, const Stack& y) {
      return row_products(is_symmetric ? x.column(0, count) : image(x), image(y));
    };
    const Stack first = with(upper, upper), second = with(lower, lower), both = with(upper, lower);
    const Stack size = is_symmetric ? one : first.with(P::sqrt) * second.with(P::sqrt);
    const Stack ratio = (second - first) / (both + both), root = (one + ratio * ratio).with(P::sqrt);
    const Stack tangent = select(size * upper.like(epsilon) < both.with(P::abs),
                                 one / select(ratio < 0, ratio - root, ratio + root), upper.like(0));
    const Stack cosine = one / (one + tangent * tangent).with(P::sqrt), sine = cosine * tangent;
    const Stack top = cosine * upper - sine * lower, bottom = sine * upper + cosine * lower;
    if (half == 1) return {Stack::above_each_other({top, bottom})};
    return {Stack::above_each_other(
        {top.row(0), bottom.row(0), top.row(1, half - 2), bottom.row(1, half - 1), top.row(half - 1)})};
  };
  const int64_t sweeps = count == 2 ? 2 : 4 + count;
  return looped::iterate({}, {rows}, sweeps * (2 * half - 1), false, step)[0].row(0, count);
}

/// The rows in the stable order of a column of keys.
Stack sorted(const Stack& rows, const Stack& keys) {
  const Stack others = keys.transposed(), position = others.positions(), zero = rows.like(0);
  const Stack is_before = select(others.equals(keys), position < position.transposed(), others < keys);
  const Stack ranks = select(is_before, rows.like(1), zero).reduced(P::add).transposed();
  const Stack order = select(ranks.equals(position.transposed()), position, zero).reduced(P::add);
  Stacks picked;
  for (int64_t i = 0; i < rows.rows(); ++i) picked.push_back(rows.row_at(order.row(i)));
  return Stack::above_each_other(picked);
}

Stacks unless_infinite(const Stack& scale, Stacks factors) {
  for (Stack& factor : factors) factor = select(scale < scale.like(HUGE_VAL), factor, scale.like(NAN));
  return factors;
}

}  // namespace

Stacks eigh(const Stack& a) {
  const int64_t n = a.rows();
  const Stack whole = select(a.positions().transposed() < a.positions(), a.transposed(), a), scale = scale_of(whole);
  const Stack rows = rotated(whole / scale, true), values = row_products(rows.column(0, n), rows.column(n, n));
  const Stack both = sorted(Stack::side_by_side({values, rows.column(0, n)}), values).transposed();
  return unless_infinite(scale, {both.row(0) * scale, both.row(1, n)});
}

Stacks svd(const Stack& a) {
  const int64_t m = a.rows(), n = a.columns();
  const Stack scale = scale_of(a), rows = rotated(a.transposed() / scale, false);
  const Stack values = row_products(rows.column(n, m), rows.column(n, m)).with(P::sqrt);
  const Stack all = sorted(Stack::side_by_side({rows, values}), values.with(P::negative));
  return unless_infinite(scale,
                         {all.column(n + m).transposed() * scale, all.column(n, m).transposed(), all.column(0, n)});
}

}  // namespace ramie::detail::jacobi
