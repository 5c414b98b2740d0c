// Each pass gives what eager code does, on programs of the kind that it is for.
#include <ramie/linalg.h>

#include "support/compare.h"

namespace ramie::testing {
namespace {

using ::testing::Not;

::testing::AssertionResult agrees_with_eager(const auto& f, double tolerance, const auto&... arguments) {
  const auto actual = jit(f)(arguments...);
  const Setting one_at_a_time("disable_jit", true);
  return close(actual, f(arguments...), tolerance);
}

TEST(Ranges, AnIndexThatIsKnownToFitIsNotClamped) {
  const auto f = [](const Array& x, const Array& i) { return x[(i & 7) + 2]; };
  const Array x = sample({10}, float32, 1), i = sample({40}, int32, 2, -100, 100);
  EXPECT_THAT(jit(f).compiled_text(x, i), Not(HasSubstr("minimum")));
  EXPECT_TRUE(agrees_with_eager(f, 0, x, i));
  EXPECT_TRUE(agrees_with_eager(f, 0, x[Slice{0, 9}], i));
}

TEST(Ranges, WhatWrapsHasNoKnownRange) {
  const auto f = [](const Array& x) {
    const Array wide = astype(x, int32), word = astype(x, uint64);
    return Inputs{astype(wide + 100, int8) < 0,    wide * 33554432 >= 0,     word - 1 > 500,
                  -astype(x, uint8) <= 0,          fmod(wide - 100, 7) >= 0, (wide - 100) >> 2 >= 0,
                  truncate_divide(wide - 3, 4) < 0};
  };
  EXPECT_TRUE(agrees_with_eager(f, 0, astype(arange(256), uint8)));
}

TEST(Arithmetic, SmallPowersAreProductsWithTheSameSpecialCases) {
  const Array x = array({-INFINITY, -2.F, -0.F, 0.F, 1e-20F, 0.3F, 1.F, 7.F, 1e20F, INFINITY, NAN});
  for (double exponent = -4.5; exponent <= 4.5; exponent += 0.5) {
    const auto f = [=](const Array& base) { return pow(base, exponent); };
    EXPECT_THAT(jit(f).compiled_text(x), Not(HasSubstr("pow")));
    EXPECT_TRUE(agrees_with_eager(f, 4e-7, x)) << exponent;
  }
}

TEST(Arithmetic, RemaindersAreExact) {
  const Array x = sample({4000}, float32, 1) * exp(sample({4000}, float32, 2, -20, 20));
  const Array y = sample({4000}, float32, 3);
  const Array near = round(x) * y;  // Quotients that may round to a whole number.
  for (const Array& each : {x, near}) {
    std::vector<float> expected = each.to_vector<float>();
    std::ranges::transform(expected, y.to_vector<float>(), expected.begin(),
                           [](float a, float b) { return std::fmod(a, b); });
    EXPECT_TRUE(same(jit([](const Array& a, const Array& b) { return fmod(a, b); })(each, y), array(expected)));
  }
  const auto both = [](const Array& a, const Array& b) { return Inputs{truncate_divide(a, b), fmod(a, b)}; };
  for (const DType dtype : {int32, uint32, int8}) {
    const Array bits = astype(random::bits(random::key(0), {2, 500}, uint32), dtype);
    EXPECT_TRUE(agrees_with_eager(both, 0, bits[0], bits[1] >> astype(arange(500) % 32, dtype)));
  }
}

TEST(Vectors, ALastPartialOneMayBeWidened) {
  for (const int64_t size : {3, 6, 10, 12, 20, 24, 28, 44}) {
    const auto f = [](const Array& x) {
      const Array bits = bitcast(x + 1, uint32);
      return Inputs{astype(bits, uint64) << 32 | astype(bits + 1, uint64), astype(astype(bits, uint16) + 1, uint32),
                    astype(x + 1, float64)};
    };
    EXPECT_TRUE(agrees_with_eager(f, 0, sample({size}, float32, 1))) << size;
  }
}

TEST(BatchedSteps, DrawsLeaveTheLoopWhetherKeysAreCarriedOrScanned) {
  for (const int64_t length : {9, 1031, 3000}) {
    for (const bool reverse : {false, true}) {
      const auto f = [=](const Array& first, const Array& keys) {
        const auto step = [](const std::pair<Array, Array>& carry, const Array& own) {
          const Array both = random::split(carry.second);
          const Array x = 0.5 * carry.first + random::normal(both[0], {3}) * random::uniform(own, {});
          return std::pair{std::pair{x, both[1]}, x};
        };
        const auto [last, xs] = scan(step, std::pair{zeros({3}), first}, keys, {.reverse = reverse});
        return Inputs{last.first, random::key_data(last.second), xs};
      };
      EXPECT_TRUE(agrees_with_eager(f, 1e-5, random::key(1), random::split(random::key(2), length))) << length;
    }
  }
}

TEST(Layouts, ABatchOfSmallStatesGoesLastThroughLoopsAndTheirGradients) {
  const auto step = [](const Array& s, const Array& u) {
    const Array spin = cross(s[Slice{0, 3}], s[Slice{2, 5}]) + cumsum(u);
    const Array next = concatenate({s[Slice{3, 5}] / sqrt(sum(s * s)), tanh(spin)}).at(1).add(u[0]);
    return std::pair{next, pad(spin, {{1, 0}})};
  };
  const auto cost = [&](const Array& s, const Array& us) {
    const auto [last, seen] = scan(step, s, us);
    return sum(last * last) + sum(sin(seen));
  };
  const auto settle = [](const Array& s) {
    return while_loop([](const Array& x) { return sum(x * x) > 0.1; }, [](const Array& x) { return flip(x) * 0.5; }, s);
  };
  for (const int64_t batch : {16, 67, 1001}) {
    const auto f = [&](const Array& s, const Array& us) {
      return Inputs{vmap(cost)(s, us), vmap(grad(cost))(s, us), vmap(settle)(s)};
    };
    EXPECT_TRUE(agrees_with_eager(f, 1e-10, sample({batch, 5}, float64, 1), sample({batch, 6, 3}, float64, 2)))
        << batch;
  }
  EXPECT_THAT(jit(vmap(grad(cost))).compiled_text(ones({48, 5}), ones({48, 6, 3})), ContainsRegex("i. < 48\n +v0"));
}

TEST(Convolutions, AllThreeRolesAreGeneratedForAnyGeometry) {
  const std::vector<std::tuple<Shape, Shape, ConvOptions>> cases = {
      {{1, 300, 1}, {9, 1, 1}, {.padding = Padding::same}},
      {{2, 9, 8, 3}, {3, 2, 3, 70}, {.strides = {2, 3}, .padding = ExplicitPadding{{3, 0}, {1, 4}}}},
      {{2, 9, 8, 20}, {3, 3, 1, 20}, {.padding = Padding::same, .dilation = {2, 1}, .groups = 20}},
      {{3, 11, 6}, {4, 2, 15}, {.strides = {2}, .groups = 3}},
      {{1, 5, 5, 300}, {3, 3, 300, 17}, {.padding = Padding::same}},
      {{2, 4, 5, 4, 2}, {2, 3, 1, 2, 3}, {}}};
  for (const auto& [image, kernel, options] : cases) {
    const auto f = [&options](const Array& x, const Array& w) {
      const auto loss = [&](const std::pair<Array, Array>& both) {
        return sum(sin(conv(both.first, both.second, options)));
      };
      const auto [dx, dw] = grad(loss)(std::pair{x, w});
      return Inputs{conv(x, w, options), dx, dw};
    };
    const Array x = sample(image, float64, 1), w = sample(kernel, float64, 2);
    EXPECT_THAT(jit(f).compiled_text(x, w), Not(HasSubstr("convolution")));
    EXPECT_TRUE(agrees_with_eager(f, 1e-9, x, w)) << ::testing::PrintToString(kernel);
  }
}

TEST(Matrices, LoopsGiveLapacksFactors) {
  const auto f = [](const Array& a, const Array& b) {
    const Array definite = matmul(a, swapaxes(a, -1, -2)) + eye(a.shape(-1));
    const linalg::LU tall = linalg::lu(b), wide = linalg::lu(swapaxes(b, -1, -2));
    const auto [q, r] = linalg::qr(b);
    return Inputs{linalg::solve(a, b),
                  linalg::cholesky(definite),
                  tall.factors,
                  tall.pivots,
                  tall.permutation,
                  wide.factors,
                  q,
                  r};
  };
  for (const Shape& shape : {Shape{9}, Shape{16}, Shape{31}, Shape{20, 10}}) {
    Shape square = shape, thin = shape;
    square.push_back(shape.back()), thin.push_back(5);
    const Array a = sample(square, float64, 1), b = sample(thin, float64, 2);
    EXPECT_THAT(jit(f).compiled_text(a, b), Not(HasSubstr("factorize(")));
    EXPECT_TRUE(agrees_with_eager(f, 1e-8, a, b)) << shape.back();
  }
}

TEST(Matrices, ANanReachesOnlyTheLaterUnknowns) {
  const auto f = [](const Array& a, const Array& b) { return linalg::solve_triangular(a, b, linalg::Triangle::lower); };
  const Array a = where(arange(12) > expand_dims(arange(12), 1), NAN, 1.0 + eye(12));
  EXPECT_TRUE(agrees_with_eager(f, 1e-6, a, ones({12}).at(7).set(NAN)));
}

TEST(TopK, ALongRowBreaksTiesAsASortDoes) {
  for (const DType dtype : {float32, int8}) {
    Array x = astype(round(sample({3, 5000}, float32, 1, -100, 100)), dtype);
    if (dtype == float32) x = x.at({0, 4999}).set(NAN).at(1).set(-INFINITY);
    for (const int64_t k : {1, 7, 52}) {
      const auto f = [=](const Array& rows) { return top_k(rows, k).second; };
      EXPECT_TRUE(same(jit(f)(x), argsort(x, {.descending = true})[{Slice{}, Slice{0, k}}]));
      EXPECT_TRUE(agrees_with_eager(f, 0, x));
    }
  }
}

TEST(PackedWeights, AnArrayThatComesAgainIsPackedOnceAndAnotherAnew) {
  const auto f = jit([](const Array& x, const Array& w) { return matmul(x, transpose(w)); });
  const Array x = sample({16, 300}, float32, 1);
  const auto launches = [&](const Array& w) {
    const Profile profile;
    f(x, w);
    return profile.launches().size();
  };
  Array w = sample({256, 300}, float32, 2);
  const Array first = f(x, w);
  const size_t with_packing = launches(w);
  EXPECT_TRUE(same(f(x, w), first));
  EXPECT_LT(launches(w), with_packing);
  w = jit([](const Array& own) { return 2 * own; })(std::move(w));  // In the very same memory.
  for (int call = 0; call < 4; ++call) EXPECT_TRUE(same(f(x, w), 2 * first));
}

}  // namespace
}  // namespace ramie::testing
