#include <cmath>

#include "core/ops/matrices.h"

namespace ramie::linalg {
namespace {

using namespace detail;

/// Calls `solve(a, b)` with matrices of one dtype, of which b has the whole batch.
Array for_system(const Array& matrix, const Array& side, const auto& solve) {
  const WeakDType dtype = {inexact(common_dtype(std::array{matrix, side})).dtype, false};
  const Array a = as_square_matrices(promote_to(matrix, dtype));
  const Array b = promote_to(side.ndim() == 1 ? as_column(side) : side, dtype);
  Shape batch = part(a.shape(), 0, a.ndim() - 2);
  if (b.ndim() < 2 || b.shape(-2) != a.shape(-1) || !broadcast_into(batch, part(b.shape(), 0, b.ndim() - 2))) {
    fail("the right side {} does not suit {}; it is one vector, or matrices with {} rows", type_name(side),
         type_name(matrix), a.shape(-1));
  }
  const Array x = solve(a, broadcast_to(b, joined({batch, part(b.shape(), b.ndim() - 2)})));
  return side.ndim() == 1 ? squeeze(x, -1) : x;
}

// A x = b, so A dx = db - dA x: the factors serve again, and are not themselves differentiated.
Array solution(const Array& matrix, const Array& side) {
  const auto rule = [](const Array& a, const Array& b, const Array& da, const Array& db) {
    const LU factors = lu(a);
    const Array x = lu_solve(factors, b);
    return std::pair{x, lu_solve(factors, db - matmul(da, x))};
  };
  return with_derivative([](const Array& a, const Array& b) { return lu_solve(lu(a), b); }, rule)(matrix, side);
}

/// -1 for an odd count of the marked elements along the last axis, and else 1.
Array parity(const Array& marked, const Array& like) { return astype(1 - 2 * (sum(marked, {-1}) % 2), like.dtype()); }
Array exchanges(const LU& a) { return a.pivots != arange(a.pivots.shape(-1)); }

/// Along the last axis, by logarithms, since a partial product may overflow where the whole does not.
Array product_of(const Array& pivots) { return prod(sign(pivots), {-1}) * exp(sum(log(abs(pivots)), {-1})); }

/// det(A) A⁻¹, which is finite where A is singular. The least pivot u is replaced by the greatest s, which gives a
/// matrix with the inverse W. The adjugate is then that one's determinant times (u / s) W + (s - u) W e eᵀ W.
Array adjugate_by_factors(const LU& a) {
  const Array pivots = diagonal_of(a.factors);
  const Array one = identity(pivots.shape(-1), pivots);
  const Array is_least = arange(pivots.shape(-1)) == argmin(abs(pivots), {-1, true});
  const Array u = sum(where(is_least, pivots, 0), {-1, true});
  const Array greatest = stop_gradient(max(abs(pivots), {-1, true}));
  const Array s = where(greatest == 0, 1, greatest);
  const Array replaced = where(is_least, s, pivots);
  const Array usable = where(one > 0, as_row(where(replaced == 0, s, replaced)), a.factors);
  const Array w = solve_triangular(usable, one, Triangle::upper);
  const Array of_u = as_column(u / s) * w + as_column(s - u) * matmul(w * as_row(is_least), w);
  const Array of_l = solve_triangular(a.factors, permuted(broadcast_to(one, w.shape()), a.permutation), Triangle::lower,
                                      {.unit_diagonal = true});
  return as_column(as_column(parity(exchanges(a), pivots) * product_of(replaced))) * matmul(of_u, of_l);
}

/// A matrix that lacks only one rank can still have several zero pivots. Its reflection in a skew plane has just one.
Array plain_adjugate(const Array& a) {
  const Array skew = sqrt(astype(arange(a.shape(-1)) + 1.5, a.dtype()));
  const Array needs_it = sum(diagonal_of(lu(a).factors) == 0, {-1, true}) > 1;
  const Array normal = where(needs_it, skew / vector_norm(skew), 0);
  const Array mirrored = a - 2 * sum(a * as_row(normal), {-1, true}) * as_row(normal);
  const Array own = adjugate_by_factors(lu(where(as_column(needs_it), mirrored, a)));
  return where(as_column(needs_it), 2 * as_column(normal) * sum(as_column(normal) * own, {-2, true}) - own, own);
}

/// The adjugate is affine along any matrix of rank one, and so is the mean of its values on either side. That moves the
/// three least singular values away from zero, where inverses exist. With more zeros, three derivatives of det are too.
Array adjugate_tangent(const Array& a, const Array& da) {
  const auto [u, s, vh] = svd(stop_gradient(a), Factors::reduced);
  const Array step = 2 * s[{ellipsis, Slice{-4, -3}}];
  const Array bits = (arange(8)[{Slice{}, newaxis}] >> arange(3)) & 1;
  const Array moves = astype(2 * bits - 1, a.dtype()) * as_row(step);
  const auto each = [](const Array& x) { return expand_dims(x, -3); };
  const Array near =
      each(a) + matmul(each(u[{ellipsis, Slice{-3}}]) * as_row(moves), each(vh[{ellipsis, Slice{-3}, Slice{}}]));
  const Array is_regular = as_column(as_column(det(stop_gradient(near)) != 0));
  const Array regular = where(is_regular, near, identity(a.shape(-1), a));
  const Array inverse = inv(regular);
  const Array turn = matmul(inverse, each(da));
  const Array slope = as_column(sum(diagonal_of(turn), {-1, true})) * inverse - matmul(turn, inverse);
  return mean(where(is_regular, as_column(as_column(det(regular))), 0) * slope, {-3});
}

Array adjugate(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) { return std::pair{adjugate(a), adjugate_tangent(a, da)}; };
  return with_derivative(plain_adjugate, rule)(x);
}

std::pair<Array, Array> signed_logarithm(const LU& a) {
  const Array pivots = diagonal_of(a.factors);
  const Array is_singular = any(pivots == 0, {-1});
  const Array direction = is_complex(pivots.dtype()) ? parity(exchanges(a), pivots) * prod(sign(pivots), {-1})
                                                     : parity(exchanges(a) ^ (pivots < 0), pivots);
  return {where(is_singular, 0, direction), where(is_singular, -INFINITY, sum(log(abs(pivots)), {-1}))};
}

Array trace_of_product(const Array& a, const Array& b) { return sum(transposed(a) * b, {{-2, -1}}); }

}  // namespace

Array solve_triangular(const Operand& a, const Operand& b, Triangle triangle, const TriangularOptions& options) {
  const Scope scope("linalg::solve_triangular", a.where);
  const attr::Triangular how{triangle == Triangle::lower, options.transposed, options.unit_diagonal};
  return for_system(a, b, [&](const Array& matrix, const Array& side) {
    const Operation op{Primitive::triangular_solve, how};
    const int64_t size = matrix.shape(-1);
    if (matrix.ndim() > 2 || side.ndim() == 2)
      return bind(op, {broadcast_to(matrix, with_entry(side.shape(), side.ndim() - 1, size)), side});
    const Array columns = moveaxis(side, -2, 0);  // One matrix serves them all.
    const Array x = bind(op, {matrix, reshape(columns, {size, product(part(columns.shape(), 1))})});
    return moveaxis(reshape(x, columns.shape()), 0, -2);
  });
}

Array cho_solve(const Operand& lower, const Operand& b) {
  const Scope scope("linalg::cho_solve", lower.where);
  return for_system(lower, b, [](const Array& l, const Array& side) {
    return solve_triangular(conj(l), solve_triangular(l, side, Triangle::lower), Triangle::lower, {.transposed = true});
  });
}

Array lu_solve(const LU& a, const Operand& b, const LuSolveOptions& options) {
  const Scope scope("linalg::lu_solve", b.where);
  return for_system(a.factors, b, [&](const Array& both, const Array& side) {
    if (a.permutation.dtype() != int32 || a.permutation.shape() != part(both.shape(), 0, both.ndim() - 1))
      fail("{} is not the permutation of {}", type_name(a.permutation), type_name(both));
    if (options.transposed) {
      const Array y = solve_triangular(both, side, Triangle::upper, {.transposed = true});
      return permuted(solve_triangular(both, y, Triangle::lower, {true, true}), argsort(a.permutation));
    }
    const Array y = solve_triangular(both, permuted(side, a.permutation), Triangle::lower, {.unit_diagonal = true});
    return solve_triangular(both, y, Triangle::upper);
  });
}

Array solve(const Operand& a, const Operand& b) {
  const Scope scope("linalg::solve", a.where);
  return for_system(a, b, solution);
}

Array inv(const Operand& a) {
  const Scope scope("linalg::inv", a.where);
  const Array x = as_square_matrices(a);
  return solve(x, identity(x.shape(-1), x));
}

Array det(const Operand& a) {
  const Scope scope("linalg::det", a.where);
  const Array x = as_square_matrices(a);
  const auto at = [&](int64_t i, int64_t j) { return x[{ellipsis, i, j}]; };
  const auto minor = [&](int64_t row, int64_t i, int64_t j) {
    return at(row, i) * at(row + 1, j) - at(row, j) * at(row + 1, i);
  };
  if (x.shape(-1) < 2) return prod(diagonal_of(x), {-1});
  if (x.shape(-1) == 2) return minor(0, 0, 1);
  if (x.shape(-1) == 3) return at(0, 0) * minor(1, 1, 2) - at(0, 1) * minor(1, 0, 2) + at(0, 2) * minor(1, 0, 1);
  const auto rule = [](const Array& own, const Array& da) {
    return std::pair{det(own), trace_of_product(adjugate(own), da)};
  };
  const auto by_factors = [](const Array& own) {
    const auto [direction, logarithm] = signed_logarithm(lu(own));
    return direction * exp(logarithm);
  };
  return with_derivative(by_factors, rule)(x);
}

std::pair<Array, Array> slogdet(const Operand& a) {
  const Scope scope("linalg::slogdet", a.where);
  const auto rule = [](const Array& own, const Array& da) {
    const std::pair<Array, Array> y = slogdet(own);
    const Array change = trace_of_product(inv(own), da);
    const Array turn = is_complex(own.dtype()) ? y.first * (change - real(change)) : zeros_like(y.first);
    return std::pair{y, std::pair{turn, real(change)}};
  };
  return with_derivative([](const Array& own) { return signed_logarithm(lu(own)); }, rule)(as_square_matrices(a));
}

}  // namespace ramie::linalg
