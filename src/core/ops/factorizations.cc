#include "core/ops/matrices.h"

// Each factor has a tangent of its own, so one that is not used costs nothing, and cannot spoil the gradient of
// another.

namespace ramie {
namespace detail {

Array as_matrices(const Array& a) {
  if (a.ndim() < 2) fail("needs a matrix or a stack of them, not {}", type_name(a));
  if (is_half(a.dtype())) fail("needs float32 or float64, not {}; convert with astype", type_name(a));
  return promote_to(a, {inexact(weak_dtype(a)).dtype, false});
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
  if (!options.only) return a / 2 + adjoint(a) / 2;
  return *options.only == Triangle::lower ? a : adjoint(a);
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

/// What turns the phases of complex vectors. For reals it is nothing.
Array imaginary_diagonal(const Array& a) {
  return is_complex(a.dtype()) ? (a - real(a)) * identity(a.shape(-1), a) : Array(0);
}

// dA = dL Lᵀ + L dLᵀ, and L⁻¹ dL is lower triangular.
Array lower_factor(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) {
    const Array l = lower_factor(a);
    const Array both = solve_triangular(l, solved_on_the_right(da, adjoint(l), Triangle::upper), Triangle::lower);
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
    const Array both = matmul(adjoint(q), moved);
    const Array skew = tril(both, -1) - adjoint(tril(both, -1)) + imaginary_diagonal(both);
    return std::pair{Pair{q, r}, Pair{matmul(q, skew - both) + moved, triu(matmul(adjoint(q), da) - matmul(skew, r))}};
  };
  return with_derivative([](const Array& a) { return plain_qr(a, false); }, rule)(x);
}

Pair eigenpairs(const Array& x) {
  const auto plain = [](const Array& a) {
    const Arrays parts = factorize(a, {How::eigh});
    return Pair{real(parts[0]), parts[1]};
  };
  const auto rule = [](const Array& a, const Array& da) {
    const auto [w, v] = eigenpairs(a);
    const Array turned = matmul(adjoint(v), matmul(da, v));
    return std::pair{Pair{w, v}, Pair{real(diagonal_of(turned)), matmul(v, reciprocal_gaps(w) * turned)}};
  };
  return with_derivative(plain, rule)(x);
}

SVD plain_svd(const Array& a, bool complete) {
  const Arrays parts = factorize(a, {How::svd, complete});
  return {parts[1], real(parts[0]), parts[2]};
}

SVD reduced_svd(const Array& x) {
  const auto rule = [](const Array& a, const Array& da) {
    const SVD y = reduced_svd(a);
    const Array gaps = reciprocal_gaps(square(y.s));
    // The tangent of the left vectors w of a matrix, given its own times the right ones.
    const auto turn = [&](const Array& w, const Array& moved) {
      const Array inside = matmul(adjoint(w), moved);
      const Array scaled = inside * as_row(y.s);
      const Array within = matmul(w, gaps * (scaled + adjoint(scaled)));
      return w.shape(-2) == w.shape(-1) ? within : within + (moved - matmul(w, inside)) / as_row(y.s);
    };
    const Array moved = matmul(da, adjoint(y.vh));
    const Array dv = turn(adjoint(y.vh), matmul(adjoint(da), y.u));
    const Array ds = sum(conj(y.u) * moved, {-2});
    const Array du = turn(y.u, moved);
    const Array phases = is_complex(a.dtype()) ? y.u * as_row((ds - real(ds)) / where(y.s == 0, 1, y.s)) : Array();
    return std::pair{y, SVD{phases.defined() ? du + phases : du, real(ds), adjoint(dv)}};
  };
  return with_derivative([](const Array& a) { return plain_svd(a, false); }, rule)(x);
}

/// Under a derivative they come with the vectors, which it needs.
Array values_alone(const Array& x, How::Kind kind) {
  const auto rule = [kind](const Array& a, const Array& da) {
    if (kind == How::eigh) {
      const auto [w, v] = eigenpairs(a);
      return std::pair{w, real(sum(conj(v) * matmul(da, v), {-2}))};
    }
    const SVD y = reduced_svd(a);
    return std::pair{y.s, real(sum(conj(y.u) * matmul(da, adjoint(y.vh)), {-2}))};
  };
  return with_derivative([kind](const Array& a) { return real(factorize(a, {.kind = kind, .values_only = true})[0]); },
                         rule)(x);
}

Array as_complex_matrices(const Array& a) {
  const Array x = as_square_matrices(a);
  return astype(x, complex_dtype(x.dtype()));
}

// V⁻¹ dA V has the values' tangents on its diagonal. Each vector keeps its length, and its largest element stays real.
Pair general_eigenpairs(const Array& x) {
  const auto plain = [](const Array& a) {
    const Arrays parts = factorize(a, {How::eig});
    return Pair{parts[0], parts[1]};
  };
  const auto rule = [](const Array& a, const Array& da) {
    const auto [w, v] = general_eigenpairs(a);
    const Array turned = solve(v, matmul(da, v));
    const Array moved = matmul(v, reciprocal_gaps(w) * turned);
    const Array is_largest = as_column(arange(a.shape(-1))) == argmax(abs(v), {-2, true});
    const Array phase = imag(sum(where(is_largest, moved / where(is_largest, v, 1), 0), {-2, true}));
    return std::pair{
        Pair{w, v}, Pair{diagonal_of(turned), moved - v * make_complex(real(sum(conj(v) * moved, {-2, true})), phase)}};
  };
  return with_derivative(plain, rule)(x);
}

}  // namespace

std::pair<Array, Array> eig(const Operand& a) {
  const Scope scope("linalg::eig", a.where);
  return general_eigenpairs(as_complex_matrices(a));
}

Array eigvals(const Operand& a) {
  const Scope scope("linalg::eigvals", a.where);
  const auto rule = [](const Array& own, const Array& da) {
    const auto [w, v] = general_eigenpairs(own);
    return std::pair{w, diagonal_of(solve(v, matmul(da, v)))};
  };
  const auto plain = [](const Array& own) { return factorize(own, {.kind = How::eig, .values_only = true})[0]; };
  return with_derivative(plain, rule)(as_complex_matrices(a));
}

Array left_eigenvectors(const Operand& a) {
  const Scope scope("linalg::left_eigenvectors", a.where);
  return factorize(as_complex_matrices(a), {How::eig, true})[2];
}

std::pair<Array, Array> schur(const Operand& a) {
  const Scope scope("linalg::schur", a.where);
  const Arrays parts = factorize(as_square_matrices(a), {How::schur});
  return {parts[0], parts[1]};
}

std::pair<Array, Array> hessenberg(const Operand& a) {
  const Scope scope("linalg::hessenberg", a.where);
  const Arrays parts = factorize(as_square_matrices(a), {How::hessenberg});
  return {triu(parts[0], -1), parts[1]};
}

Array column_pivots(const Operand& a) {
  const Scope scope("linalg::column_pivots", a.where);
  return astype(factorize(stop_gradient(as_matrices(a)), {How::column_order})[0], int32);
}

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
