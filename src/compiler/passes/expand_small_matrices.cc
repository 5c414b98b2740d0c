#include <cmath>

#include "compiler/passes/passes.h"
#include "compiler/passes/stack.h"

// Each algorithm works on whole rows, which become vectors, and gives what LAPACK would.

namespace ramie::detail {
namespace {

using P = Primitive;
using Stacks = std::vector<Stack>;

constexpr int64_t kLargestExpanded = 8;  // The code grows with the square of the size.

Stacks rows_of(const Stack& a) {
  Stacks rows;
  for (int64_t i = 0; i < a.rows(); ++i) rows.push_back(a.row(i));
  return rows;
}

Stack substituted(const Stack& triangle, const Stack& b, const attr::Triangular& how) {
  const Stack a = how.transposed ? triangle.transposed() : triangle;
  Shape order = range(0, a.rows());
  if (how.lower == how.transposed) std::ranges::reverse(order);
  Stacks x = rows_of(b);
  for (int64_t step = 0; step < a.rows(); ++step) {
    const int64_t i = order[step];
    if (!how.unit_diagonal) x[i] = x[i] / a.row(i).column(i);
    for (const int64_t later : part(order, step + 1)) x[later] = x[later] - a.row(later).column(i) * x[i];
  }
  return Stack::above_each_other(x);
}

Stacks cholesky(const Stack& a) {
  Stacks u = rows_of(a.transposed());
  for (int64_t k = 0; k < a.rows(); ++k) {
    u[k] = u[k] / u[k].column(k).with(P::sqrt);
    for (int64_t i = k + 1; i < a.rows(); ++i) u[i] = u[i] - u[k].column(i) * u[k];
  }
  // A pivot that is not positive makes all later ones NaN.
  const Stack is_definite = a.like(0) < u.back().column(a.rows() - 1);
  return {select(is_definite, Stack::above_each_other(u).transposed(), a.like(NAN))};
}

Stacks lu(const Stack& a) {
  const int64_t size = a.columns();
  // One more column has each row's first place, and so ends as the permutation.
  Stacks rows = rows_of(Stack::side_by_side({a, a.transposed().positions().transposed()}));
  const Stack position = rows[0].positions();
  Stacks pivots;
  for (int64_t k = 0; k < std::min(a.rows(), size); ++k) {
    const Stack displaced = rows[k];
    Stack& chosen = pivots.emplace_back(a.like(static_cast<double>(k)));
    for (int64_t i = k + 1; i < a.rows(); ++i) {
      const Stack is_larger = rows[k].column(k).with(P::abs) < rows[i].column(k).with(P::abs);
      rows[k] = select(is_larger, rows[i], rows[k]);
      chosen = select(is_larger, a.like(static_cast<double>(i)), chosen);
    }
    const Stack pivot = rows[k].column(k);
    const Stack is_kept = (position < k).with(P::bitwise_or, {position.equals(size)});
    for (int64_t i = k + 1; i < a.rows(); ++i) {
      const Stack row = select(chosen.equals(i), displaced, rows[i]);
      const Stack factor = row.column(k) / select(pivot.equals(0), a.like(1), pivot);
      // The product is rounded before it is taken away, so that equal rows leave a pivot of exactly zero.
      rows[i] = select(position.equals(k), factor, row - select(is_kept, a.like(0), factor * rows[k]));
    }
  }
  const Stack all = Stack::above_each_other(rows);
  return {all.column(0, size), Stack::side_by_side(pivots), all.column(size)};
}

/// Householder's reflections take [A | I] to [R | transpose(Q)]. Each of its columns is a row here.
Stacks qr(const Stack& a, bool complete) {
  const Stack position = a.transposed().positions();
  const Stack identity = select(position.with(P::equal, {position.transposed()}), a.like(1), a.like(0));
  Stack both = Stack::above_each_other({a.transposed(), identity});
  const int64_t rank = std::min(a.rows(), a.columns());
  for (int64_t k = 0; k < std::min(rank, a.rows() - 1); ++k) {
    const Stack head = both.row(k).column(k);
    const Stack tail = select(position < k + 1, a.like(0), both.row(k));
    const Stack largest = tail.with(P::abs).reduced(P::maximum);
    const Stack scale = largest.with(P::maximum, {head.with(P::abs)});  // So that no square overflows.
    const Stack scaled = select(position.equals(k), head, tail) / scale;
    const Stack norm = scale * (scaled * scaled).reduced(P::add).with(P::sqrt);
    const Stack is_negative = a.like(1) / head < 0;  // As is -0.
    const Stack gap = head + select(is_negative, norm.with(P::negative), norm);
    const Stack v = select(position.equals(k), a.like(1), tail / gap);
    both = select(largest.equals(0), both, both - (both * v).reduced(P::add) * (gap.with(P::abs) / norm) * v);
  }
  const int64_t kept = complete ? a.rows() : rank;
  const Stack result = both.column(0, kept).transposed();
  return {result.column(a.columns(), a.rows()).transposed(), result.column(0, a.columns())};
}

Vars expanded(Rewriter& r, const Operation& op, const Vars& operands) {
  if ((op.primitive != P::factorize && op.primitive != P::triangular_solve) || !op.packs.empty())
    return r.keep(op, operands);
  const Stack a(r, operands[0]);
  if (std::max(a.rows(), a.columns()) > kLargestExpanded || r.type(operands.back()).size() == 0)
    return r.keep(op, operands);
  if (op.primitive == P::triangular_solve) return {substituted(a, {r, operands[1]}, op.as<attr::Triangular>()).var()};

  const auto& how = op.as<attr::Factorize>();
  if (how.kind >= attr::Factorize::eigh) return r.keep(op, operands);  // These iterate.
  Stacks factors = how.kind == attr::Factorize::cholesky ? cholesky(a)
                   : how.kind == attr::Factorize::lu     ? lu(a)
                                                         : qr(a, how.complete);
  for (Stack& factor : factors) factor = factor.flattened();
  return {r.reshape(Stack::side_by_side(factors).var(), r.old_program().type(r.old_node().outputs[0]).shape)};
}

}  // namespace

ProgramPtr expand_small_matrices(const Program& program) { return Rewriter::rewrite(program, expanded); }

}  // namespace ramie::detail
