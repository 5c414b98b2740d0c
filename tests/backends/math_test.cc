#include <cmath>

#include "runtime/machine.h"
#include "support/compare.h"

namespace ramie::testing {
namespace {

/// Evenly spread bit patterns, so that every binade is met, and then more where the functions are used most.
Array arguments(DType dtype) {
  constexpr int64_t kCount = 1 << 18;
  const DType word = dtype == float32 ? uint32 : uint64;
  const uint64_t stride = dtype == float32 ? 16381 : 70368744177643;
  const Array patterns = bitcast(arange(kCount, word) * stride, dtype);
  return concatenate({patterns, sample({kCount}, dtype, 1, -1, 1), sample({kCount}, dtype, 2, -12, 12),
                      sample({kCount}, dtype, 3, -800, 800)});
}

template <class T>
void expect_within_four_ulps(Array (*f)(const Operand&), long double (*exact)(long double), const char* name) {
  const Array x = arguments(dtype_of<T>);
  const Array y = jit(f)(x);
  if (detail::Machine::host().vector_bytes >= 32) {  // It has a fused multiply-add.
    EXPECT_TRUE(same(f(x), y)) << name << " gives other bits eagerly";
  }
  const auto inputs = x.span<T>();
  const auto outputs = y.span<T>();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const long double truth = exact(inputs[i]);
    const auto rounded = static_cast<T>(truth);
    const T ulp = std::fabs(rounded) - std::nextafter(std::fabs(rounded), T{-1});
    const bool good = std::isnan(rounded) ? std::isnan(outputs[i])
                                          : std::signbit(outputs[i]) == std::signbit(rounded) &&
                                                (outputs[i] == rounded || std::fabs(outputs[i] - truth) <= 4.0L * ulp);
    ASSERT_TRUE(good) << name << "(" << std::hexfloat << inputs[i] << ") is " << outputs[i] << ", not " << rounded;
  }
}

#define EXPECT_ACCURATE(T, f) expect_within_four_ulps<T>(f, [](long double x) { return std::f(x); }, #f)

template <class T>
void expect_common_functions_accurate() {
  EXPECT_ACCURATE(T, exp);
  EXPECT_ACCURATE(T, expm1);
  EXPECT_ACCURATE(T, log);
  EXPECT_ACCURATE(T, log1p);
  EXPECT_ACCURATE(T, tanh);
  EXPECT_ACCURATE(T, sin);
  EXPECT_ACCURATE(T, cos);
  EXPECT_ACCURATE(T, tan);
  EXPECT_ACCURATE(T, asin);
  EXPECT_ACCURATE(T, acos);
  EXPECT_ACCURATE(T, atan);
  EXPECT_ACCURATE(T, sinh);
  EXPECT_ACCURATE(T, cosh);
  EXPECT_ACCURATE(T, asinh);
  EXPECT_ACCURATE(T, acosh);
  EXPECT_ACCURATE(T, atanh);
  expect_within_four_ulps<T>([](const Operand& x) { return atan2(x, -0.75); },
                             [](long double x) { return std::atan2(x, -0.75L); }, "atan2 of y");
  expect_within_four_ulps<T>([](const Operand& x) { return atan2(-0.0, x); },
                             [](long double x) { return std::atan2(-0.0L, x); }, "atan2 of x");
  expect_within_four_ulps<T>([](const Operand& x) { return pow(x, -1.75); },
                             [](long double x) { return std::pow(x, -1.75L); }, "pow of a base");
  expect_within_four_ulps<T>([](const Operand& x) { return pow(0.75, x); },
                             [](long double x) { return std::pow(0.75L, x); }, "pow of an exponent");
  expect_within_four_ulps<T>(logistic, [](long double x) { return 1 / (1 + std::exp(-x)); }, "logistic");
}

TEST(GeneratedMath, IsAccurateInFloat32) {
  expect_common_functions_accurate<float>();
  EXPECT_ACCURATE(float, erf);
  EXPECT_ACCURATE(float, erfc);
  EXPECT_ACCURATE(float, lgamma);
}

TEST(GeneratedMath, IsAccurateInFloat64) { expect_common_functions_accurate<double>(); }

TEST(GeneratedMath, KeepsItsOrderWhereItSaturates) {
  const auto falls = [](const auto& f, const Array& x) {
    const Array y = jit(f)(x);
    return sum(y[Slice{1}] < y[Slice{.stop = -1}]).template item<int>();
  };
  for (const DType dtype : {float32, float64}) {
    const Array x = linspace(-50, 50, 100001).astype(dtype);
    EXPECT_EQ(falls([](const Array& v) { return tanh(v); }, x), 0);
    EXPECT_EQ(falls([](const Array& v) { return logistic(v); }, x), 0);
    EXPECT_EQ(falls([](const Array& v) { return erf(v); }, x), 0);
    EXPECT_EQ(falls([](const Array& v) { return expm1(v); }, x), 0);
  }
}

TEST(GeneratedMath, ErfinvInvertsErf) {
  const Array x = concatenate({linspace(-1, 1, 100001), 1 - pow(0.5f, arange(25))});
  const Array wide = x.astype(float64);
  // It rounds the square to float32, as JAX does, which keeps normal variates JAX's far into the tails.
  const Array rounded = where(abs(x) < 0.5, wide, sign(wide) * sqrt(square(x).astype(float64)));
  EXPECT_TRUE(close(jit(erfinv)(x), erfinv(rounded).astype(float32), 4 * finfo(float32).eps));
  EXPECT_TRUE(close(erf(erfinv(wide)), wide, 1e-15));
  EXPECT_TRUE(
      holds(erfinv(array({1 - 0x1p-53, 1e-300})) / array({5.8635847487551676, 8.86226925452758e-301}), {1, 1}, 1e-14));
}

TEST(SpecialFunctions, PolygammaHasItsKnownValues) {
  const Array order = array({0., 0., 1., 1., 2., 3., 0.});
  const Array x = array({1., -0.25, 1., -0.5, 1., 0.5, 1e10});
  EXPECT_TRUE(holds(polygamma(order, x),
                    {-0.5772156649015329, 2.9141391202135276, 1.6449340668482264, 8.934802200544679,
                     -2.4041138063191885, 97.40909103400244, 23.025850929890456},
                    1e-13));
}

}  // namespace
}  // namespace ramie::testing
