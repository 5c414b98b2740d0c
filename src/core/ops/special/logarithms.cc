#include "core/ops/special/evaluation.h"

namespace ramie::special {
namespace {

/// (exp(power * logarithm) - 1) / power, which goes on smoothly through a power of 0.
Array scaled_growth(const Array& logarithm, const Array& power) {
  const Array is_tiny = (power == 0) | (abs(power * logarithm) < 1e-4);
  const Array t = power * where(is_tiny & isfinite(logarithm), logarithm, 0), other = where(is_tiny, 1, power);
  return where(is_tiny, logarithm * (1 + t / 2 * (1 + t / 3 * (1 + t / 4))), expm1(other * logarithm) / other);
}

}  // namespace

Array xlog1py(const Operand& x, const Operand& y) {
  const Scope scope("special::xlog1py", x.where);
  const auto [factor, own] = as_inexacts(x, y);
  return factor * log1p(where((factor == 0) & ((own <= -1) | isinf(own)), 0, own));
}

Array entr(const Operand& x) {
  const Scope scope("special::entr", x.where);
  const auto plain = [](const Array& p) { return where(p < 0, -INFINITY, -xlogy(p, p)); };
  const auto rule = [](const Array& p, const Array& dp) { return std::pair{entr(p), dp * (-1 - log(p))}; };
  return with_derivative(plain, rule)(as_floating(x));
}

Array rel_entr(const Operand& p, const Operand& q) {
  const auto f = [](const Array& x, const Array& y) {
    const Array is_inside = ~(x <= 0) & ~(y <= 0);
    const Array a = where(is_inside, x, 1), b = where(is_inside, y, 1), is_close = abs(a - b) < b / 2;
    const Array logarithm = where(is_close, log1p(where(is_close, a - b, 0) / b), log(a) - log(b));
    return where(is_inside, a * logarithm, where((x == 0) & (y >= 0), 0, where(isnan(x + y), NAN, INFINITY)));
  };
  return of_reals("special::rel_entr", f, p, q);
}

Array kl_div(const Operand& p, const Operand& q) {
  return of_reals("special::kl_div", [](const Array& x, const Array& y) { return rel_entr(x, y) - x + y; }, p, q);
}

Array boxcox(const Operand& x, const Operand& power) {
  return of_reals(
      "special::boxcox", [](const Array& y, const Array& own) { return scaled_growth(log(y), own); }, x, power);
}

Array boxcox1p(const Operand& x, const Operand& power) {
  return of_reals(
      "special::boxcox1p", [](const Array& y, const Array& own) { return scaled_growth(log1p(y), own); }, x, power);
}

Array cosm1(const Operand& x) {
  const Scope scope("special::cosm1", x.where);
  return -2 * square(sin(as_floating(x) / 2));
}

Array log1mexp(const Operand& x) {
  const Scope scope("special::log1mexp", x.where);
  const Array y = as_floating(x), is_small = y < std::numbers::ln2;
  return where(is_small, log(-expm1(-where(is_small, y, 1))), log1p(-exp(-where(is_small, 1, y))));
}

}  // namespace ramie::special
