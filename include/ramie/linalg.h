#pragma once

#include <optional>
#include <utility>

#include "ramie/array.h"
#include "ramie/tree.h"

/// Linear algebra on the last two axes; the others are a batch, and broadcast. It is in float32, float64 or their
/// complex dtypes, for which symmetric means Hermitian. Integers are converted. A right side `b` is a stack of matrices
/// or, if it has one axis, a vector.
///
/// As in JAX, no value is an error: a singular system has a solution that is not finite, and a factorisation that does
/// not exist is NaN.
namespace ramie::linalg {

enum class Triangle : unsigned char { lower, upper };

struct SymmetricOptions {
  /// Reads this triangle alone, rather than the mean of the matrix and its transpose.
  std::optional<Triangle> only = {};
};

/// The lower triangular L of a = L Lᵀ.
Array cholesky(const Operand& a, const SymmetricOptions& options = {});

struct LU {
  Array factors;      ///< U, and below it L without its diagonal of ones.
  Array pivots;       ///< Row i was exchanged with this one, in turn.
  Array permutation;  ///< `a[permutation]` is L U.
  RAMIE_FIELDS(factors, pivots, permutation);
};
LU lu(const Operand& a);

/// Whether orthogonal factors are square, or have only as many vectors as the matrix's shorter side. Unless that is the
/// same, the square ones have no derivative.
enum class Factors : unsigned char { reduced, complete };

/// Q and R.
std::pair<Array, Array> qr(const Operand& a, Factors size = Factors::reduced);

/// The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
std::pair<Array, Array> eigh(const Operand& a, const SymmetricOptions& options = {});
Array eigvalsh(const Operand& a, const SymmetricOptions& options = {});

/// The complex eigenvalues of any square matrix, and its right eigenvectors as columns of length 1.
std::pair<Array, Array> eig(const Operand& a);
Array eigvals(const Operand& a);

// The next three have no derivative.
Array left_eigenvectors(const Operand& a);
/// T and a unitary Z with a = Z T Zᴴ. T is upper triangular but for blocks of 2 x 2, which only a real one has.
std::pair<Array, Array> schur(const Operand& a);
/// The same with zeros below T's first subdiagonal.
std::pair<Array, Array> hessenberg(const Operand& a);

/// The order of the columns in which the diagonal of `qr`'s R falls.
Array column_pivots(const Operand& a);

/// a = u diag(s) vh, with s descending.
struct SVD {
  Array u, s, vh;
  RAMIE_FIELDS(u, s, vh);
};
/// As in NumPy, the default is not that of `qr`.
SVD svd(const Operand& a, Factors size = Factors::complete);
Array svdvals(const Operand& a);

struct TriangularOptions {
  bool transposed = false;
  bool unit_diagonal = false;  ///< The diagonal is taken for ones, and is not read.
};
/// x such that `triangle` of a, times x, is b.
Array solve_triangular(const Operand& a, const Operand& b, Triangle triangle, const TriangularOptions& options = {});
/// x such that a x = b, given `cholesky(a)`.
Array cho_solve(const Operand& lower, const Operand& b);

struct LuSolveOptions {
  bool transposed = false;
};
/// The same given `lu(a)`.
Array lu_solve(const LU& a, const Operand& b, const LuSolveOptions& options = {});
Array solve(const Operand& a, const Operand& b);
Array inv(const Operand& a);

Array det(const Operand& a);
/// The determinant's sign, and the logarithm of its size.
std::pair<Array, Array> slogdet(const Operand& a);

/// x such that the matrix with these three diagonals, times the matrix x, is b. `lower[0]` and `upper[-1]` are not
/// read.
Array tridiagonal_solve(const Operand& lower, const Operand& diagonal, const Operand& upper, const Operand& b);

/// The pseudoinverse. Singular values up to `rtol` times the largest count as zeros. By default that is the dtype's
/// precision times the longer side, and ten times that here.
Array pinv(const Operand& a, const std::optional<Array>& rtol = {});
Array matrix_rank(const Operand& a, const std::optional<Array>& rtol = {});

struct LeastSquares {
  Array solution, squared_residuals, rank, singular_values;
  RAMIE_FIELDS(solution, squared_residuals, rank, singular_values);
};
/// The shortest x for which a x is nearest to b.
LeastSquares lstsq(const Operand& a, const Operand& b, const std::optional<Array>& rtol = {});

Array matrix_power(const Operand& a, std::int64_t n);
/// The exponential. It is NaN if the matrix would have to be halved more than `max_squarings` times.
Array expm(const Operand& a, std::int64_t max_squarings = 16);
/// The principal square root, which is complex.
Array sqrtm(const Operand& a);
/// x such that a x + x b = c.
Array solve_sylvester(const Operand& a, const Operand& b, const Operand& c);

/// A matrix that is constant along each diagonal, from vectors for its first column and row. The row's first element is
/// not read.
Array toeplitz(const Operand& column, const Operand& row);
Array block_diag(const std::vector<Array>& blocks, SourceLocation where = {});

}  // namespace ramie::linalg
