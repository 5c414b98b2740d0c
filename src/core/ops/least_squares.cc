#include "core/ops/matrices.h"

namespace ramie::linalg {
namespace {

using namespace detail;

Array tolerance_for(const Array& a, const std::optional<Array>& rtol, double margin = 1) {
  const double usual = margin * finfo(a.dtype()).eps * static_cast<double>(std::max(a.shape(-1), a.shape(-2)));
  return stop_gradient(astype(rtol.value_or(usual), real_dtype(a.dtype())));
}

Array is_significant(const Array& singular_values, const Array& rtol) {
  return singular_values > as_column(rtol) * max(singular_values, {.axis = -1, .keepdims = true, .initial = 0});
}

/// Golub and Pereyra's derivative, which equal singular values do not spoil.
Array pseudoinverse(const Array& x, const Array& tolerance) {
  const auto plain = [](const Array& a, const Array& rtol) {
    const auto [u, s, vh] = svd(a, Factors::reduced);
    return matmul(adjoint(vh), adjoint(u) / as_column(where(is_significant(s, rtol) | isnan(s), s, INFINITY)));
  };
  const auto rule = [](const Array& a, const Array& rtol, const Array& da, const Array& /*none*/) {
    const Array p = pseudoinverse(a, rtol);
    const Array left = matmul(matmul(p, adjoint(p)), adjoint(da)), right = matmul(matmul(adjoint(da), adjoint(p)), p);
    return std::pair{p, left - matmul(matmul(left, a) + matmul(p, da), p) + right - matmul(matmul(p, a), right)};
  };
  return with_derivative(plain, rule)(x, tolerance);
}

}  // namespace

Array pinv(const Operand& a, const std::optional<Array>& rtol) {
  const Scope scope("linalg::pinv", a.where);
  const Array x = as_matrices(a);
  // The derivative's products are then of the shorter side.
  if (x.shape(-2) < x.shape(-1)) return transposed(pinv(transposed(x), rtol));
  return pseudoinverse(x, tolerance_for(x, rtol, 10));
}

Array matrix_rank(const Operand& a, const std::optional<Array>& rtol) {
  const Scope scope("linalg::matrix_rank", a.where);
  const Array x = stop_gradient(as_matrices(a));
  return sum(is_significant(svdvals(x), tolerance_for(x, rtol)), {-1});
}

LeastSquares lstsq(const Operand& a, const Operand& b, const std::optional<Array>& rtol) {
  const Scope scope("linalg::lstsq", a.where);
  const auto [given, side] = as_inexacts(a, b);
  const Array matrix = as_matrices(given), columns = b.ndim() == 1 ? as_column(side) : side;
  const Array tolerance = tolerance_for(matrix, rtol);
  const Array x = matmul(pinv(matrix, tolerance), columns), s = svdvals(matrix);
  return {b.ndim() == 1 ? squeeze(x, -1) : x, sum(squared_size(columns - matmul(matrix, x)), {-2}),
          sum(is_significant(s, tolerance), {-1}), s};
}

}  // namespace ramie::linalg
