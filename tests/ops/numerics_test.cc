#include <ramie/custom_op.h>
#include <ramie/fft.h>
#include <ramie/image.h>
#include <ramie/linalg.h>
#include <ramie/polynomial.h>
#include <ramie/signal.h>
#include <ramie/solvers.h>
#include <ramie/special.h>

#include <complex>

#include "support/compare.h"

// The Python tests compare all of these with JAX and SciPy. Here is how C++ calls them.
namespace ramie::testing {
namespace {

using namespace std::complex_literals;

TEST(ComplexNumbers, ComeFromAndGoToTheStandardLibrarys) {
  const Array z = array<std::complex<float>>({3.0F + 4.0if, -1.0if});
  EXPECT_EQ(z.dtype(), complex64);
  EXPECT_EQ((z * 1i + 1)[0].item<std::complex<double>>(), -3.0 + 3i);
  EXPECT_TRUE(holds(abs(z), {5, 1}));
  EXPECT_FAILS(floor(z), "c64");
}

TEST(ComplexNumbers, HaveJaxsDerivatives) {
  const auto cube = [](const Array& z) { return z * z * z; };
  EXPECT_EQ(grad(cube, holomorphic)(Array(1i)).item<std::complex<double>>(), -3.0);
  EXPECT_EQ(grad([](const Array& z) { return real(z * conj(z)); })(Array(1.0 + 2i)).item<std::complex<double>>(),
            2.0 - 4i);
  EXPECT_FAILS(grad(cube)(Array(1i)), "holomorphic");
}

TEST(Keys, AreScalarsThatRefuseArithmetic) {
  const Array keys = random::split(random::key(0), 3);
  EXPECT_EQ(keys.shape(), Shape{3});
  EXPECT_TRUE(same(random::uniform(roll(keys, 1)[0]), random::uniform(random::key_data(keys)[2])));
  EXPECT_FAILS(keys + 1, "key");
}

TEST(Fourier, AProductOfTransformsIsAConvolution) {
  const Array x = array({1.0, 2.0, 3.0}), y = array({1.0, -1.0});
  const fft::Options padded{.sizes = {4}};
  EXPECT_TRUE(holds(fft::irfft(fft::rfft(x, padded) * fft::rfft(y, padded)), {1, 1, 1, -3}));
  EXPECT_TRUE(holds(signal::fftconvolve(x, y), {1, 1, 1, -3}));
  EXPECT_TRUE(holds(polynomial::multiply(x, y), {1, 1, 1, -3}));
}

TEST(Sets, NeedASizeUnderJit) {
  const Array x = array({3, 0, 3, 1});
  EXPECT_TRUE(holds(unique(x).counts, {1, 1, 2}));
  EXPECT_TRUE(
      holds(jit([](const Array& a) { return flatnonzero(a, {.size = 4, .fill_value = -1}); })(x), {0, 2, 3, -1}));
  EXPECT_FAILS(jit([](const Array& a) { return flatnonzero(a); })(x), "size");
}

TEST(Solvers, DerivativesComeFromTheEquations) {
  const auto solved = [](const Array& k) {
    return sum(solvers::cg([&](const Array& x) { return k * arange(1, 3) * x; }, ones({2})));
  };
  EXPECT_TRUE(holds(jit(grad(solved))(Array(2.0)), {-1.5 / 4}, 1e-5));
  const auto decayed = [](const Array& rate) {
    return solvers::odeint([&](const Array& y, const Array& /*t*/) { return -rate * y; }, 1.0, array({0.0, 2.0}))[1];
  };
  EXPECT_TRUE(holds(grad(decayed)(Array(0.5)), {-2 * std::exp(-1.0)}, 1e-5));
  EXPECT_TRUE(holds(solvers::minimize([](const Array& x) { return sum(cosh(x - 2)); }, zeros({2})).x, {2, 2}, 1e-4));
}

TEST(Callbacks, WithEffectsRunAtEachCall) {
  std::vector<int> seen;
  const auto note = io_callback([&](const Array& x) { seen.push_back(x.item<int>()); });
  const auto f = jit([&](const Array& x) {
    note(x);
    note(x + 1);
    return x;
  });
  f(Array(1));
  f(Array(1)).item<int>();
  EXPECT_EQ(seen, (std::vector{1, 2, 1, 2}));
}

TEST(SpecialFunctions, TakeNumbers) {
  EXPECT_TRUE(holds(special::gammainc(1, 2), {1 - std::exp(-2.0)}));
  EXPECT_TRUE(holds(linalg::expm(array({0.0, 1.0, 0.0, 0.0}).reshape({2, 2})), {1, 1, 0, 1}));
  EXPECT_TRUE(holds(image::resize(array({0.0, 4.0}), {4}), {0, 1, 3, 4}));
}

}  // namespace
}  // namespace ramie::testing
