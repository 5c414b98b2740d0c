#include "core/ops/matrices.h"

// Each factor has a tangent of its own, so one that is not used costs nothing, and cannot spoil the gradient of
// another.

namespace ramie {
namespace detail {

Array as_matrices(const Array& a) {
  if (a.ndim() < 2) fail("needs a matrix or a stack of them, not {}", type_name(a));
  if (is_half(a.dtype())) fail("needs float32 or float64, not {}; convert with astype", type_name(a));
  return promote_to(a, {floating(weak_dtype(a)).dtype, false});
}

Array as_square_matrices(const Array& a) {
  if (a.ndim() >= 2 && a.shape(-1) != a.shape(-2)) fail("needs square matrices, not {}", type_name(a));
  return as_matrices(a);
}

}  // namespace detail

namespace linalg {
namespace {

using namespace detail;
using How = attr::Factorize;
using Pair = std::pair<Array, Array>;

Arrays factorize(const Array& a, const How& how) {
  const Array packed = bind({Primitive::factorize, how}, {a});
  const Shape batch = part(a.shape(), 0, a.ndim() - 2);
  Arrays factors;
  for (int64_t start = 0; const Shape& shape : factor_shapes(how, a.shape(-2), a.shape(-1))) {
    const int64_t first = std::exchange(start, start + product(shape));
    factors.push_back(reshape(packed[{ellipsis, Slice{first, start}}], joined({batch, shape})));
  }
  return factors;
}

/// With what is to be read in its lower triangle.
Array symmetric(const Array& given, const SymmetricOptions& options) {
  const Array a = as_square_matrices(given);
  if (!options.only) return a / 2 + transposed(a) / 2;
  return *options.only == Triangle::lower ? a : transposed(a);
}

/// b times the inverse of a triangle of a.
Array solved_on_the_right(const Array& b, const Array& a, Triangle triangle) {
  return transposed(solve_triangular(a, transposed(b), triangle, {.transposed = true}));
}

/// 1 / (v[j] - v[i]) off the diagonal, and 0 on it.
Array reciprocal_gaps(const Array& v) {
  const Array one = identity(v.shape(-1), v);
  return 1 / (as_row(v) - as_column(v) + one) - one;
}

// dA = dL Lᵀ + L dLᵀ, and L⁻¹ dL is lower triangular.
Array lower_factor(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) {
    const Array l = lower_factor(a);
    const Array both = solve_triangular(l, solved_on_the_right(da, transposed(l), Triangle::upper), Triangle::lower);
    return std::pair{l, matmul(l, tril(both) / (1 + identity(a.shape(-1), a)))};
  };
  return with_derivative([](const Array& a) { return tril(factorize(a, {How::cholesky})[0]); }, rule)(x);
}

// L⁻¹ P dA U⁻¹ is L⁻¹ dL, which is strictly lower, plus dU U⁻¹, which is upper. Both are first made square.
LU lu_factors(const Array& x) {
  const auto plain = [](const Array& a) {
    const Arrays parts = factorize(a, {How::lu});
    return LU{parts[0], astype(parts[1], int32), astype(parts[2], int32)};
  };
  const auto rule = [](const Array& a, const Array& da) {
    const LU y = lu_factors(a);
    const int64_t m = a.shape(-2);
    const int64_t n = a.shape(-1);
    const auto resized = [&](const Array& triangle, int64_t size) {
      std::vector<PadWidth> widths(a.ndim() - 2);
      widths.insert(widths.end(), {{0, size - m}, {0, size - n}});
      return pad(triangle, widths);
    };
    const Array l = resized(tril(y.factors, -1), m) + identity(m, a);
    const Array u = resized(triu(y.factors), n) + identity(n, a) * (arange(n) >= m);
    const Array both =
        solved_on_the_right(solve_triangular(l, permuted(da, y.permutation), Triangle::lower), u, Triangle::upper);
    return std::pair{
        y, LU{matmul(l, tril(both, -1)) + matmul(triu(both), u), zeros_like(y.pivots), zeros_like(y.permutation)}};
  };
  return with_derivative(plain, rule)(x);
}

Pair plain_qr(const Array& a, bool complete) {
  const Arrays parts = factorize(a, {How::qr, complete});
  return {parts[0], triu(parts[1])};
}

// Qᵀ dA R⁻¹ is Qᵀ dQ, which is skew, plus dR R⁻¹, which is upper. Of a wide matrix, the leading square decides Q.
Pair reduced_qr(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) {
    const auto [q, r] = reduced_qr(a);
    const Indices leading{ellipsis, Slice{0, q.shape(-1)}};
    const Array moved = solved_on_the_right(da[leading], r[leading], Triangle::upper);
    const Array both = matmul(transposed(q), moved);
    const Array skew = tril(both, -1) - transposed(tril(both, -1));
    return std::pair{Pair{q, r},
                     Pair{matmul(q, skew - both) + moved, triu(matmul(transposed(q), da) - matmul(skew, r))}};
  };
  return with_derivative([](const Array& a) { return plain_qr(a, false); }, rule)(x);
}

Pair eigenpairs(const Array& x) {
  const auto plain = [](const Array& a) {
    const Arrays parts = factorize(a, {How::eigh});
    return Pair{parts[0], parts[1]};
  };
  const auto rule = [](const Array& a, const Array& da) {
    const auto [w, v] = eigenpairs(a);
    const Array turned = matmul(transposed(v), matmul(da, v));
    return std::pair{Pair{w, v}, Pair{diagonal_of(turned), matmul(v, reciprocal_gaps(w) * turned)}};
  };
  return with_derivative(plain, rule)(x);
}

SVD plain_svd(const Array& a, bool complete) {
  const Arrays parts = factorize(a, {How::svd, complete});
  return {parts[1], parts[0], parts[2]};
}

SVD reduced_svd(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) {
    const SVD y = reduced_svd(a);
    const Array gaps = reciprocal_gaps(square(y.s));
    // The tangent of the left vectors w of a matrix, given its own times the right ones.
    const auto turn = [&](const Array& w, const Array& moved) {
      const Array inside = matmul(transposed(w), moved);
      const Array scaled = inside * as_row(y.s);
      const Array within = matmul(w, gaps * (scaled + transposed(scaled)));
      return w.shape(-2) == w.shape(-1) ? within : within + (moved - matmul(w, inside)) / as_row(y.s);
    };
    const Array moved = matmul(da, transposed(y.vh));
    const Array dv = turn(transposed(y.vh), matmul(transposed(da), y.u));
    return std::pair{y, SVD{turn(y.u, moved), sum(y.u * moved, {-2}), transposed(dv)}};
  };
  return with_derivative([](const Array& a) { return plain_svd(a, false); }, rule)(x);
}

/// Under a derivative they come with the vectors, which it needs.
Array values_alone(const Array& x, How::Kind kind) {
  const auto rule = [kind](const Array& a, const Array& da) {
    if (kind == How::eigh) {
      const auto [w, v] = eigenpairs(a);
      return std::pair{w, sum(v * matmul(da, v), {-2})};
    }
    const SVD y = reduced_svd(a);
    return std::pair{y.s, sum(y.u * matmul(da, transposed(y.vh)), {-2})};
  };
  return with_derivative([kind](const Array& a) { return factorize(a, {.kind = kind, .values_only = true})[0]; },
                         rule)(x);
}

}  // namespace

Array cholesky(const Operand& a, const SymmetricOptions& options) {
  const Scope scope("linalg::cholesky", a.where);
  return lower_factor(symmetric(a, options));
}

LU lu(const Operand& a) {
  const Scope scope("linalg::lu", a.where);
  return lu_factors(as_matrices(a));
}

std::pair<Array, Array> qr(const Operand& a, Factors size) {
  const Scope scope("linalg::qr", a.where);
  const Array x = as_matrices(a);
  return size == Factors::complete && x.shape(-2) > x.shape(-1) ? plain_qr(x, true) : reduced_qr(x);
}

std::pair<Array, Array> eigh(const Operand& a, const SymmetricOptions& options) {
  const Scope scope("linalg::eigh", a.where);
  return eigenpairs(symmetric(a, options));
}

Array eigvalsh(const Operand& a, const SymmetricOptions& options) {
  const Scope scope("linalg::eigvalsh", a.where);
  return values_alone(symmetric(a, options), How::eigh);
}

SVD svd(const Operand& a, Factors size) {
  const Scope scope("linalg::svd", a.where);
  const Array x = as_matrices(a);
  return size == Factors::complete && x.shape(-2) != x.shape(-1) ? plain_svd(x, true) : reduced_svd(x);
}

Array svdvals(const Operand& a) {
  const Scope scope("linalg::svdvals", a.where);
  return values_alone(as_matrices(a), How::svd);
}

}  // namespace linalg
}  // namespace ramie
