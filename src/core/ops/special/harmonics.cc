#include "core/ops/special/evaluation.h"

namespace ramie::special {
namespace {

/// The normalised associated Legendre function: up the diagonal to the order, and from there up to the degree.
Array legendre(const std::vector<Array>& given) {
  const Array n = round(given[0]), m = abs(round(given[1])), &theta = given[2];
  const Array c = cos(theta), s = abs(sin(theta));
  using Two = std::array<Array, 2>;
  const auto rise = [&](const Array& done, const Two& below) {
    const Array l = astype(done + 1, float64);
    const auto gain = [&](const Array& degree) {
      return sqrt(maximum(square(degree) - square(m), 0) / (4 * square(degree) - 1));
    };
    const Array above = (c * below[0] - where(l > m + 1, gain(l - 1), 0) * below[1]) / where(l > m, gain(l), 1);
    return Two{where(l > n, below[0], where(l > m, above, -sqrt(1 + 0.5 / l) * s * below[0])), below[0]};
  };
  const Array first = full(broadcast_shape(given), 0.5 * std::numbers::inv_sqrtpi, float64);
  const Array p = ramie::fori_loop(0, term_count(n), as_library_code(rise), Two{first, zeros_like(first)})[0];
  return where(m > n, 0, where((given[1] < 0) & (m % 2 == 1), -p, p));
}

}  // namespace

Array sph_harm_y(const Operand& n, const Operand& m, const Operand& theta, const Operand& phi) {
  const auto f = [](const Array& degree, const Array& order, const Array& polar_angle, const Array& azimuth) {
    return polar(looped(legendre, {degree, order, polar_angle}), order * azimuth);
  };
  return of_reals("special::sph_harm_y", f, n, m, theta, phi);
}

}  // namespace ramie::special
