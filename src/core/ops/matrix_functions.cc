#include "core/ops/matrices.h"
#include "ramie/control_flow.h"
#include "ramie/solvers.h"

namespace ramie::linalg {
namespace {

using namespace detail;

std::pair<Array, Array> complex_schur(const Array& a) {
  return schur(astype(stop_gradient(a), complex_dtype(a.dtype())));
}

Array column_of(const Array& a, const Array& j) { return as_column(a[{ellipsis, j}]); }

/// A matrix of which `column(j, those before it)` gives each column in turn.
Array by_columns(const Array& like, const auto& column) {
  const auto fill_in = [&](const Array& j, const Array& x) {
    return x.at({ellipsis, j}).set(squeeze(column(j, x), -1));
  };
  return like.size() == 0 ? like : fori_loop(0, like.shape(-1), as_library_code(fill_in), zeros_like(like));
}

/// Bartels and Stewart's method.
Array by_schur_forms(const Array& a, const Array& b, const Array& c) {
  const std::pair left = complex_schur(a), right = complex_schur(b);
  const Array f = matmul(matmul(adjoint(left.second), c), right.second);
  const Array y = by_columns(f, [&](const Array& j, const Array& known) {
    const Array shift = as_column(as_column(right.first[{ellipsis, j, j}])) * identity(c.shape(-2), c);
    return solve_triangular(left.first + shift, column_of(f, j) - matmul(known, column_of(right.first, j)),
                            Triangle::upper);
  });
  return astype(matmul(matmul(left.second, y), adjoint(right.second)), c.dtype());
}

// X X = A, so X dX + dX X = dA. The root of a triangle is a triangle, whose column j solves (X + x_jj) x = t.
Array principal_root(const Array& matrix) {
  const auto plain = [](const Array& a) {
    const std::pair form = complex_schur(a);
    const Array& t = form.first;
    const Array one = identity(a.shape(-1), a), rows = as_column(arange(a.shape(-1)));
    const Array root = by_columns(t, [&](const Array& j, const Array& known) {
      const Array own = as_column(as_column(sqrt(t[{ellipsis, j, j}])));
      const Array shifted = known + own * one;
      const Array side = where(rows < j, column_of(t, j), 0);
      const Array is_moot = (one != 0) & (shifted == 0) & (side == 0);
      return where(rows == j, own, solve_triangular(where(is_moot, 1, shifted), side, Triangle::upper));
    });
    return matmul(matmul(form.second, root), adjoint(form.second));
  };
  const auto rule = [](const Array& a, const Array& da) {
    const Array x = principal_root(a);
    return std::pair{x, solve_sylvester(x, x, da)};
  };
  return with_derivative(plain, rule)(matrix);
}

}  // namespace

Array matrix_power(const Operand& a, int64_t n) {
  const Scope scope("linalg::matrix_power", a.where);
  if (a.ndim() < 2 || a.shape(-1) != a.shape(-2)) fail("needs square matrices, not {}", type_name(a));
  if (n < 0) return matrix_power(inv(a), -n);
  if (n <= 1) return n == 1 ? Array(a) : broadcast_to(identity(a.shape(-1), a), a.shape());
  const Array root = matrix_power(a, n / 2), even = matmul(root, root);
  return n % 2 == 0 ? even : matmul(even, a);
}

// Padé's approximant of a fraction of the matrix, squared again. The degrees and their reaches are Higham's (2005).
Array expm(const Operand& a, int64_t max_squarings) {
  const Scope scope("linalg::expm", a.where);
  const Array x = as_square_matrices(a);
  const auto [degree, reach] = real_dtype(x.dtype()) == float64 ? std::pair{13, 5.37} : std::pair{7, 3.92};
  const Array norm = max(sum(abs(stop_gradient(x)), {-2, true}), {.axis = -1, .keepdims = true, .initial = 0});
  const Array squarings = maximum(ceil(log2(norm / reach)), 0);
  const Array small = x * exp2(-squarings), squared = matmul(small, small);
  Array power = identity(x.shape(-1), x), even = 0, odd = 0;
  double weight = 1;
  for (int k = 0; k <= degree; ++k) {
    if (k > 0 && k % 2 == 0) power = k == 2 ? squared : matmul(power, squared);
    (k % 2 == 0 ? even : odd) += weight * power;
    weight *= static_cast<double>(degree - k) / ((2 * degree - k) * (k + 1));
  }
  odd = matmul(small, odd);
  const auto square_once = [&](const Array& done, const Array& y) { return where(done < squarings, matmul(y, y), y); };
  const Array most = astype(max(where(isnan(squarings), 0, squarings), {.initial = 0}), int32);
  const Array y = fori_loop(0, most, as_library_code(square_once), solve(even - odd, even + odd), {max_squarings});
  return where(squarings <= max_squarings, y, NAN);
}

Array sqrtm(const Operand& a) {
  const Scope scope("linalg::sqrtm", a.where);
  const Array x = as_square_matrices(a);
  return principal_root(astype(x, complex_dtype(x.dtype())));
}

Array solve_sylvester(const Operand& a, const Operand& b, const Operand& c) {
  const Scope scope("linalg::solve_sylvester", a.where);
  const auto all = as_inexacts(a, b, c);
  const Array left = as_square_matrices(all[0]), right = as_square_matrices(all[1]);
  const auto product = [&](const Array& x) { return matmul(left, x) + matmul(x, right); };
  const auto solver_for = [](const Array& first, const Array& second) {
    return [=](const solvers::Operator& /*product*/, const Array& side) { return by_schur_forms(first, second, side); };
  };
  return solvers::custom_linear_solve(product, broadcast_to(all[2], product(stop_gradient(all[2])).shape()),
                                      solver_for(left, right),
                                      {.transpose_solve = solver_for(transposed(left), transposed(right))});
}

// Elimination that exchanges neighbouring rows where that gives a larger pivot.
Array tridiagonal_solve(const Operand& lower, const Operand& diagonal, const Operand& upper, const Operand& b) {
  const Scope scope("linalg::tridiagonal_solve", lower.where);
  if (diagonal.ndim() < 1 || lower.shape() != diagonal.shape() || upper.shape() != diagonal.shape() ||
      part(b.shape(), 0, b.ndim() - 1) != diagonal.shape())
    fail("the diagonals {}, {} and {} do not suit {}", type_name(lower), type_name(diagonal), type_name(upper),
         type_name(b));
  using Row = std::array<Array, 4>;  // Three neighbouring elements, and the right side.
  Row all = as_inexacts(as_column(lower), as_column(diagonal), as_column(upper), b);
  if (b.size() == 0) return all[3];
  for (Array& each : all) each = moveaxis(each, -2, 0);
  all[2] = all[2].at(-1).set(0);
  const Array zero = zeros_like(all[0][0]);
  const auto eliminate = [&](const Row& first, const Row& second) {
    const Array swaps = abs(second[0]) > abs(first[0]);
    Row pivot, other;
    for (size_t i = 0; i < 4; ++i)
      std::tie(pivot[i], other[i]) = std::pair{where(swaps, second[i], first[i]), where(swaps, first[i], second[i])};
    const Array factor = other[0] / pivot[0];
    return std::pair{
        Row{other[1] - factor * pivot[1], other[2] - factor * pivot[2], zero, other[3] - factor * pivot[3]}, pivot};
  };
  const Row rest = tree::map([](const Array& each) { return each[Slice{1}]; }, all);
  const auto [last, pivots] = scan(as_library_code(eliminate), Row{all[1][0], all[2][0], zero, all[3][0]}, rest);
  using Later = std::array<Array, 2>;
  const auto substitute = [](const Later& x, const Row& row) {
    const Array own = (row[3] - row[1] * x[0] - row[2] * x[1]) / row[0];
    return std::pair{Later{own, x[0]}, own};
  };
  const Array end = last[3] / last[0];
  const Array earlier =
      scan(as_library_code(substitute), Later{end, zeros_like(end)}, pivots, {.reverse = true}).second;
  return moveaxis(concatenate({earlier, expand_dims(end, 0)}), 0, -2);
}

Array toeplitz(const Operand& column, const Operand& row) {
  const Scope scope("linalg::toeplitz", column.where);
  Shape batch = part(column.shape(), 0, column.ndim() - 1);
  broadcast_into(batch, part(row.shape(), 0, row.ndim() - 1));
  const auto spread = [&](const Array& v) {
    return broadcast_to(v, with_inserted(batch, std::ssize(batch), v.shape(-1)));
  };
  const Array line = concatenate({spread(column), flip(spread(row)[{ellipsis, Slice{1}}], -1)}, -1);
  return take(line, as_column(arange(column.shape(-1))) - arange(row.shape(-1)), {.axis = -1});
}

Array block_diag(const std::vector<Array>& blocks, SourceLocation where) {
  const Scope scope("linalg::block_diag", where);
  int64_t before = 0, after = 0;
  for (const Array& block : blocks) after += block.shape(-1);
  std::vector<Array> bands;
  for (const Array& block : blocks) {
    std::vector<PadWidth> widths(block.ndim());
    widths.back() = {std::exchange(before, before + block.shape(-1)), after -= block.shape(-1)};
    bands.push_back(pad(block, widths));
  }
  return concatenate(bands, -2);
}

}  // namespace ramie::linalg
