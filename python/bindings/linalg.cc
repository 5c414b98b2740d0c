#include <ramie/linalg.h>

#include "convert.h"

namespace ramie::python {

void bind_linalg(nb::module_& m) {
  using namespace linalg;
  using Only = std::optional<Triangle>;
  nb::enum_<Triangle>(m, "Triangle").value("lower", Triangle::lower).value("upper", Triangle::upper);
  define(m, "cho_solve", cho_solve);
  define(m, "solve", solve);
  define(m, "inv", inv);
  define(m, "det", det);
  define(m, "slogdet", slogdet);
  define(m, "svdvals", svdvals);
  define(m, "eig", eig);
  define(m, "eigvals", eigvals);
  define(m, "left_eigenvectors", left_eigenvectors);
  define(m, "schur", schur);
  define(m, "hessenberg", hessenberg);
  define(m, "column_pivots", column_pivots);
  define(m, "tridiagonal_solve", tridiagonal_solve);
  define(m, "pinv", pinv);
  define(m, "matrix_rank", matrix_rank);
  define(m, "matrix_power", matrix_power);
  define(m, "expm", expm);
  define(m, "sqrtm", sqrtm);
  define(m, "solve_sylvester", solve_sylvester);
  define(m, "toeplitz", toeplitz);
  define(m, "block_diag", block_diag);
  define(m, "lstsq", +[](X a, X b, Maybe rtol) { return tree::leaves(lstsq(a, b, rtol)); });
  define(m, "cholesky", +[](X a, Only only) { return cholesky(a, {only}); });
  define(m, "eigh", +[](X a, Only only) { return eigh(a, {only}); });
  define(m, "eigvalsh", +[](X a, Only only) { return eigvalsh(a, {only}); });
  define(m, "lu", +[](X a) { return tree::leaves(lu(a)); });
  define(
      m, "lu_solve",
      +[](X both, X permutation, X b, bool transposed) { return lu_solve({both, {}, permutation}, b, {transposed}); });
  define(m, "qr", +[](X a, bool complete) { return qr(a, complete ? Factors::complete : Factors::reduced); });
  define(
      m, "svd",
      +[](X a, bool complete) { return tree::leaves(svd(a, complete ? Factors::complete : Factors::reduced)); });
  define(
      m, "solve_triangular", +[](X a, X b, bool lower, bool transposed, bool unit_diagonal) {
        return solve_triangular(a, b, lower ? Triangle::lower : Triangle::upper, {transposed, unit_diagonal});
      });
}

}  // namespace ramie::python
