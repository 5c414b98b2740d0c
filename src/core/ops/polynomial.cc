#include "ramie/polynomial.h"

#include "core/ops/matrices.h"
#include "ramie/control_flow.h"

namespace ramie::polynomial {

using namespace detail;

namespace {

void require_coefficients(const Array& p) {
  if (p.ndim() != 1 || p.size() == 0) fail("needs a vector of coefficients, not {}", type_name(p));
}

}  // namespace

Array evaluate(const Operand& p, const Operand& x) {
  const Scope scope("polynomial::evaluate", p.where);
  constexpr int64_t kMostUnrolled = 32;
  const WeakDType dtype = promote(weak_dtype(p), weak_dtype(x));
  const auto step = [&](const Array& total, const Array& coefficient) {
    return std::pair{total * x + coefficient, std::nullopt};
  };
  Array total = convert(zeros_like(x), dtype) + zeros(part(p.shape(), 1), bool_);
  if (p.shape(0) > kMostUnrolled) return ramie::scan(step, total, p).first;
  for (const Array& coefficient : unstack(p)) total = step(total, coefficient).first;
  return total;
}

Array multiply(const Operand& p, const Operand& q) {
  const Scope scope("polynomial::multiply", p.where);
  require_coefficients(p);
  require_coefficients(q);
  const int64_t reach = q.size() - 1;
  return ravel(
      conv(reshape(p, {1, -1, 1}), reshape(flip(q), {-1, 1, 1}), {.padding = ExplicitPadding{{reach, reach}}}));
}

// The leading coefficients of the product are a triangular system in the quotient's.
std::pair<Array, Array> divide(const Operand& p, const Operand& q) {
  const Scope scope("polynomial::divide", p.where);
  require_coefficients(p);
  require_coefficients(q);
  const auto [u, v] = as_inexacts(p, q);
  const int64_t count = u.size() - v.size() + 1;
  if (count < 1) return {zeros({1}, u.dtype()), u};
  const Array shifts =
      linalg::toeplitz(widened(pad(v, {{0, count - v.size()}})), zeros({count}, compute_dtype(v.dtype())));
  const Array quotient =
      astype(linalg::solve_triangular(shifts, u[Slice{0, count}], linalg::Triangle::lower), u.dtype());
  return {quotient, where(arange(u.size()) < count, 0, u - polynomial::multiply(quotient, v))};
}

Array from_roots(const Operand& roots) {
  const Scope scope("polynomial::from_roots", roots.where);
  if (roots.ndim() != 1) fail("needs a vector of roots, not {}", type_name(roots));
  const auto step = [](const Array& p, const Array& root) {
    return std::pair{p - root * pad(p, {{1, -1}}), std::nullopt};
  };
  const Array own = as_inexact(roots);
  return ramie::scan(step, astype(arange(own.size() + 1) == 0, own.dtype()), own).first;
}

Array roots(const Operand& p) {
  const Scope scope("polynomial::roots", p.where);
  require_coefficients(p);
  const Array own = widened(as_inexact(p));
  const int64_t degree = own.size() - 1;
  const Array companion =
      where(as_column(arange(degree)) == 0, -own[Slice{1}] / own[0], eye(degree, {{}, -1, own.dtype()}));
  return linalg::eigvals(companion);
}

Array vander(const Operand& x, int64_t count) {
  const Scope scope("polynomial::vander", x.where);
  return cumprod(where(iota(int64, count) == count - 1, true, as_column(x)), {-1, true});
}

}  // namespace ramie::polynomial
