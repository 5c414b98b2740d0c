#include <cmath>

#include "compiler/passes/jacobi.h"
#include "compiler/passes/loop_matrices.h"
#include "compiler/passes/passes.h"

// Each algorithm works on whole rows, which become vectors, and gives what LAPACK would.

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLargestUnrolled = 8;    // The code grows with the square of the size.
constexpr int64_t kLeastLibrarySize = 33;  // With wide vectors, loops keep up with LAPACK to twice that.

bool is_unrolled(const Stack& a) { return std::max(a.rows(), a.columns()) <= kLargestUnrolled; }

Stacks rows_of(const Stack& a) {
  Stacks rows;
  for (int64_t i = 0; i < a.rows(); ++i) rows.push_back(a.row(i));
  return rows;
}

Stack substituted(const Stack& triangle, const Stack& b, const attr::Triangular& how) {
  if (!is_unrolled(triangle)) return looped::substituted(triangle, b, how);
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

Stack upper_cholesky(const Stack& a) {
  if (!is_unrolled(a)) return looped::upper_cholesky(a);
  Stacks u = rows_of(a.transposed());
  for (int64_t k = 0; k < a.rows(); ++k) {
    u[k] = u[k] / u[k].column(k).with(P::sqrt);
    for (int64_t i = k + 1; i < a.rows(); ++i) u[i] = u[i] - u[k].column(i) * u[k];
  }
  return Stack::above_each_other(u);
}

Stacks cholesky(const Stack& a) {
  const Stack u = upper_cholesky(a);
  // A pivot that is not positive makes all later ones NaN.
  const Stack is_definite = a.like(0) < u.row(a.rows() - 1).column(a.rows() - 1);
  return {select(is_definite, u.transposed(), a.like(NAN))};
}

Stacks lu(const Stack& a) {
  if (!is_unrolled(a)) return looped::lu(a);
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

/// Reflects each row so that `line`, which is one of them, has only zeros after its element `k`, the `head`.
Stack reflected(const Stack& rows, const Stack& line, const Stack& head, const Stack& k) {
  const Stack position = rows.positions(), zero = rows.like(0), one = rows.like(1);
  const Stack tail = select(k < position, line, zero);
  const Stack largest = tail.with(P::abs).reduced(P::maximum);
  const Stack scale = largest.with(P::maximum, {head.with(P::abs)});  // So that no square overflows.
  const Stack scaled = select(position.equals(k), head, tail) / scale;
  const Stack norm = scale * (scaled * scaled).reduced(P::add).with(P::sqrt);
  const Stack is_negative = one / head < 0;  // As is -0.
  const Stack gap = head + select(is_negative, norm.with(P::negative), norm);
  const Stack v = select(position.equals(k), one, tail / gap);
  return select(largest.equals(0), rows, rows - (rows * v).reduced(P::add) * (gap.with(P::abs) / norm) * v);
}

/// Householder's reflections take A to R and, in reverse, the identity to Q. Each column is a row here.
Stacks qr(const Stack& a, bool complete) {
  const int64_t rank = std::min(a.rows(), a.columns()), steps = std::min(rank, a.rows() - 1);
  const int64_t kept = complete ? a.rows() : rank;
  const Stack position = a.transposed().positions();
  Stack r = a.transposed(), q = select(position.equals(position.column(0, kept).transposed()), a.like(1), a.like(0));
  if (is_unrolled(a) || steps == 0) {
    Stacks lines;
    const auto by_line = [&](const Stack& rows, int64_t k) {
      return reflected(rows, lines[k], lines[k].column(k), a.like(static_cast<double>(k)));
    };
    for (int64_t k = 0; k < steps; ++k) lines.push_back(r.row(k)), r = by_line(r, k);
    for (int64_t k = steps; k-- > 0;) q = by_line(q, k);
  } else {
    const auto down = [](const Stacks& given, const looped::Step& k) -> Stacks {
      const Stack line = given[0].row_at(k.index);
      return {reflected(given[0], line, line.column_at(k.index), k.number), line};
    };
    const auto up = [](const Stacks& given, const looped::Step& k) -> Stacks {
      const Stack line = given[0].row_at(k.index);
      return {reflected(given[1], line, line.column_at(k.index), k.number)};
    };
    const Stacks reduced = looped::iterate({}, {r}, steps, false, down);
    r = reduced[0], q = looped::iterate({reduced[1]}, {q}, steps, true, up)[0];
  }
  return {q.transposed(), r.column(0, kept).transposed()};
}

/// QR makes U orthogonal even where the singular values are zero.
Stacks svd(const Stack& a, bool complete) {
  if (a.rows() < a.columns()) {
    const Stacks other = svd(a.transposed(), complete);
    return {other[0], other[2].transposed(), other[1].transposed()};
  }
  const Stacks parts = jacobi::svd(a);
  const Stack q = qr(parts[1], complete)[0];
  const Stack agreement = (q.transposed() * parts[1].widened(q.columns() - a.columns()).transposed()).reduced(P::add);
  return {parts[0], select(agreement.transposed() < 0, q.with(P::negative), q), parts[2]};
}

std::optional<Stacks> factors_of(const Stack& a, const attr::Factorize& how, const Target& target) {
  if (how.kind == attr::Factorize::cholesky) return cholesky(a);
  if (how.kind == attr::Factorize::lu) return lu(a);
  if (how.kind == attr::Factorize::qr) return qr(a, how.complete);
  if (how.kind > attr::Factorize::svd || target.accelerator || target.has_libraries ||
      std::min(a.rows(), a.columns()) > jacobi::kLargest)
    return {};
  const Stacks factors = how.kind == attr::Factorize::eigh ? jacobi::eigh(a) : svd(a, how.complete);
  return how.values_only ? head(factors, 1) : factors;
}

Vars expanded(const Target& target, Rewriter& r, const Operation& op, const Vars& operands) {
  if ((op.primitive != P::factorize && op.primitive != P::triangular_solve) || !op.packs.empty())
    return r.keep(op, operands);
  const Stack a(r, operands[0]);
  const int64_t size = std::max({a.rows(), a.columns(), r.type(operands.back()).shape.back()});
  const auto bytes = size * static_cast<int64_t>(itemsize(r.type(a.var()).dtype));
  const bool is_small = size < kLeastLibrarySize || bytes <= 4 * target.vector_bytes;
  const bool is_generated = is_unrolled(a) || (!target.accelerator && (is_small || !target.has_libraries));
  if (!is_generated || r.type(operands.back()).size() == 0) return r.keep(op, operands);
  if (op.primitive == P::triangular_solve) return {substituted(a, {r, operands[1]}, op.as<attr::Triangular>()).var()};

  Stacks factors = factors_of(a, op.as<attr::Factorize>(), target).value_or(Stacks());
  if (factors.empty()) return r.keep(op, operands);
  for (Stack& factor : factors) factor = factor.flattened();
  return {r.reshape(Stack::side_by_side(factors).var(), r.old_program().type(r.old_node().outputs[0]).shape)};
}

}  // namespace

ProgramPtr expand_small_matrices(const Program& program, const Target& target) {
  return Rewriter::rewrite(program, std::bind_front(expanded, target));
}

}  // namespace ramie::detail
