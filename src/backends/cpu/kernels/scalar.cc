#include "backends/cpu/kernels/scalar.h"

#include <array>
#include <numbers>
#include <utility>

#include "backends/cpu/threefry.h"

namespace ramie::detail::cpu::scalar {
namespace {

using std::numbers::pi;

constexpr int kLargestOrder = 170;  // Beyond it the factorial overflows.

/// The `order`-th derivative of pi cot(pi x), which is a polynomial in that cotangent.
double cotangent_derivative(int order, double x) {
  std::array<double, kLargestOrder + 3> coefficients = {0, pi};
  for (int n = 0; n < order; ++n) {
    double below = 0;
    for (int k = 0; k <= n + 2; ++k) {
      const double own = k * coefficients[k];
      coefficients[k] = -pi * (std::exchange(below, own) + (k + 1) * coefficients[k + 1]);
    }
  }
  const double cotangent = 1 / tan(pi * (x - std::round(x)));
  double value = 0;
  for (int k = order + 1; k >= 0; --k) value = value * cotangent + coefficients[k];
  return value;
}

}  // namespace

double erfinv(double x) {
  const double magnitude = std::fabs(x);
  if (!(magnitude < 1)) return magnitude == 1 ? x * HUGE_VAL : NAN;
  // erf(y)^2 is close to 1 - exp(-4 y^2 / pi). From there Halley's method triples the correct digits at each step.
  double y = magnitude < 0.1 ? magnitude : sqrt(-0.8 * log1p(-magnitude * magnitude));
  for (int step = 0; step < 20; ++step) {
    const double error = magnitude < 0.5 ? erf(y) - magnitude : (1 - magnitude) - erfc(y);
    const double change = error / (2 * std::numbers::inv_sqrtpi * exp(-y * y) + y * error);
    y -= change;
    if (std::fabs(change) <= 1e-6 * y) break;
  }
  return std::copysign(y, x);
}

// The square is rounded to float, as JAX's is, which keeps normal variates the same as JAX's far into the tails. That
// moves the result no more than half an ulp of x would.
float erfinv(float x) {
  const double argument = std::fabs(x) < 0.5F ? x : std::copysign(sqrt(static_cast<double>(x * x)), x);
  return static_cast<float>(erfinv(argument));
}

double lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double polygamma(double order, double x) {
  if (!(order >= 0 && order <= kLargestOrder) || order != std::floor(order) || std::isnan(x)) return NAN;
  const auto n = static_cast<int>(order);
  const double parity = n % 2 == 0 ? 1 : -1;
  if (x <= 0 && x == std::floor(x)) return n % 2 == 1 ? HUGE_VAL : NAN;
  if (x < 0) return parity * polygamma(order, 1 - x) - cotangent_derivative(n, x);

  // Step up by the recurrence until the asymptotic series, in Bernoulli numbers, has converged.
  double sum = 0;
  while (x < 20 + order) sum += std::pow(x++, -order - 1);
  const double power = std::pow(x, -order);
  sum += (n == 0 ? -log(x) : power / order) + power / (2 * x);
  double factor = power * (order + 1) / (2 * x * x);
  double k = 2;
  for (const double bernoulli : {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510}) {
    sum += bernoulli * factor;
    factor *= (order + k) * (order + k + 1) / ((k + 1) * (k + 2) * x * x);
    k += 2;
  }
  return -parity * std::tgamma(order + 1) * sum;
}

std::uint64_t threefry(std::uint64_t key, std::uint64_t counter) {
  using Word = std::uint32_t;
  const auto halves = [](std::uint64_t pair) {
    return std::array{static_cast<Word>(pair >> 32), static_cast<Word>(pair)};
  };
  const auto [high, low] =
      threefry_block(halves(key), halves(counter), [](Word x, int bits) { return std::rotl(x, bits); });
  return std::uint64_t{high} << 32 | low;
}

}  // namespace ramie::detail::cpu::scalar
