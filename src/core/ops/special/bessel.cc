#include "core/ops/special/evaluation.h"

namespace ramie {
namespace special {
namespace {

/// Of the first kind and order 0 or 1: the power series up to a seam, and the asymptotic one past it, each with enough
/// terms for the dtype there.
Array modified_bessel(const char* name, const Operand& x, int order, bool scaled) {
  const Scope scope(name, x.where);
  const auto series = [](const Array& z, int count, auto ratio) {
    std::vector<double> coefficients = {1};
    for (int k = 1; k <= count; ++k) coefficients.push_back(coefficients.back() * ratio(k));
    Array total = coefficients.back();
    for (int k = count; k-- > 0;) total = total * z + coefficients[k];
    return total;
  };
  return fused({x}, [&] {
    const Array wide = widened(as_floating(x)), size = abs(wide);
    const auto [seam, near_terms, far_terms] = size.dtype() == float64 ? std::array{25, 40, 16} : std::array{10, 17, 9};
    const Array near = where(size < seam, size, 0);
    const Array far =
        where(size < seam, seam, scaled ? size : where(size > 1e4, 1e4, size));  // It is infinite well before that.
    Array power = series(square(near / 8), near_terms, [&](double k) { return 16 / (k * (k + order)); });
    if (order == 1) power *= near / 2;
    const Array growth =
        series(1 / far, far_terms, [&](double k) { return ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k); });
    const Array factor = rsqrt(far) * growth / std::sqrt(2 * pi);
    // The small factor is differentiated through its logarithm, since the exponential alone overflows sooner.
    const Array logarithm = log(growth) - 0.5 * log(far), root = exp(far / 2);
    const Array y = scaled ? where(size < seam, power * exp(-near * (near > 0)), factor)
                           : where(size < seam, power,
                                   root * stop_gradient(factor) * root * exp(logarithm - stop_gradient(logarithm)));
    return narrowed(order == 1 ? where(wide < 0, -y, y) : y, floating(weak_dtype(x)));
  });
}

}  // namespace

Array i0e(const Operand& x) { return modified_bessel("special::i0e", x, 0, true); }
Array i1(const Operand& x) { return modified_bessel("special::i1", x, 1, false); }
Array i1e(const Operand& x) { return modified_bessel("special::i1e", x, 1, true); }

// The integral of exp(-x cosh t) cosh(n t), which falls so fast that the trapezoid rule has all the digits.
Array kn(const Operand& n, const Operand& x) {
  const auto f = [](const Array& order, const Array& given) {
    const Array is_inside = (given > 0) & isfinite(given);
    const Array y = where(is_inside, given, 1), v = abs(order);
    const Array peak = asinh(v / y), curvature = hypot(v, y);
    const Array step = stop_gradient(minimum(0.2, 0.5 / sqrt(curvature)));
    const Array count = term_count((peak + acosh(1 + 45 / curvature) + 1 / (1 + curvature)) / step);
    const auto term = [&](const Array& t) { return exp(v * t - y * cosh(t)) * (1 + exp(-2 * v * t)) / 2; };
    const Array total = from_the_end(count, term(0 * step) / 2, [&](const Array& k, const Array& later) {
      return later + term(minimum(k * step, 710));
    });
    return where(is_inside, total * step, where(given == 0, INFINITY, where(given > 0, 0, NAN)));
  };
  const auto with_slopes = [&](const auto&... all) {
    return looped([&](const std::vector<Array>& own) { return f(own[0], own[1]); }, {all...});
  };
  return of_reals("special::kn", with_slopes, n, x);
}

}  // namespace special

Array i0(const Operand& x) { return special::modified_bessel("i0", x, 0, false); }

}  // namespace ramie
