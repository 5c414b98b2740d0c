#pragma once

#include <optional>
#include <utility>

#include "ramie/array.h"
#include "ramie/tree.h"

/// Linear algebra on the last two axes; the others are a batch, and broadcast. It is in float32 or float64, and
/// integers are converted. A right side `b` is a stack of matrices or, if it has one axis, a vector.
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

}  // namespace ramie::linalg
