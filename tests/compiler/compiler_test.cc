#include <cmath>
#include <filesystem>

#include "support/compare.h"

namespace ramie::testing {
namespace {

using ::testing::Contains;
using ::testing::IsSupersetOf;

TEST(Fusion, ElementwiseOpsViewsAndAReductionAreOneKernel) {
  const auto f = [](const Array& x, const Array& row) {
    return sum(exp(x[{Slice{.start = 1}, Slice{.step = 2}}]) * row + 1, {1});
  };
  const auto launches = launches_of(f, ones({50, 64}), ones({32}));
  ASSERT_EQ(launches.size(), 1);
  EXPECT_THAT(launches[0].ops, IsSupersetOf({"slice", "exp", "broadcast", "multiply", "add", "reduce"}));
}

TEST(Fusion, AnUpdateWithSeveralResultsIsOneKernel) {
  const auto f = [](const Array& p, const Array& m, const Array& g) {
    const Array momentum = 0.9 * m + g;
    return std::pair{p - 0.1 * momentum, momentum};
  };
  EXPECT_EQ(launches_of(f, ones({300}), ones({300}), ones({300})).size(), 1);
}

TEST(Fusion, AProductReadsTransposedAndSlicedFactorsInPlace) {
  const auto f = [](const Array& a, const Array& b) { return matmul(transpose(a), b[{Slice{}, Slice{8, 48}}]); };
  const Array a = sample({40, 30}, float32, 1);
  const Array b = sample({40, 64}, float32, 2);
  EXPECT_EQ(launches_of(f, a, b).size(), 1);
  EXPECT_TRUE(close(jit(f)(a, b), f(a.astype(float64), b).astype(float32), 1e-5));
}

TEST(Fusion, ALongChainStaysWithinTheStack) {
  const auto f = [](Array x) {
    for (int i = 0; i < 20000; ++i) x = x * 0.5 + 1;
    return x;
  };
  EXPECT_TRUE(holds(jit(f)(zeros({3})), {2, 2, 2}));
}

TEST(Products, TilesCoverEveryShapeAndLayout) {
  const Setting guarded("guard_pages", true);
  for (const Shape& s :
       {Shape{2, 300, 9}, Shape{7, 33, 19}, Shape{16, 80, 48}, Shape{61, 40, 3}, Shape{23, 200, 170}}) {
    for (const DType dtype : {float32, float64, int32}) {
      const auto f = [](const Array& a, const Array& b) {
        return Inputs{matmul(a, b), matmul(swapaxes(b, 1, 2), swapaxes(a, 1, 2)),
                      matmul(flip(a, 1), b[Slice{.stop = 1}])};
      };
      const Array a = sample({2, s[0], s[1]}, dtype, 1, -1, 1);
      const Array b = sample({2, s[1], s[2]}, dtype, 2, -1, 1);
      EXPECT_TRUE(close(jit(f)(a, b), f(a, b), 2e-5)) << placeholder(s, dtype);
    }
  }
}

TEST(Products, OfBfloat16AreExactOnWholeNumbers) {
  const Setting guarded("guard_pages", true);
  const auto f = [](const Array& a, const Array& b) {
    return Inputs{matmul(a, b), matmul(swapaxes(b, 1, 2), swapaxes(a, 1, 2)), matmul(a[0], b[0]) * 0.5};
  };
  for (const auto [rows, depth, columns] : {std::array{32, 32, 32}, {47, 33, 71}, {600, 130, 200}, {40, 4099, 35}}) {
    const Array a = sample({2, rows, depth}, int32, 1, -4, 4).astype(bfloat16);
    const Array b = sample({2, depth, columns}, int32, 2, -4, 4).astype(bfloat16);
    EXPECT_TRUE(close(jit(f)(a, b), f(a, b), 0)) << rows;
  }
}

TEST(Fusion, ResultsLargerThanTheCachesAreWholeAtAnyAlignment) {
  const auto f = [](const Array& column, const Array& row) {
    return Inputs{column + row, (column * row).astype(int8)};
  };
  const Array column = sample({2100, 1}, int32, 1, -99, 99);
  const Array row = sample({4099}, int32, 2, -99, 99);
  const Inputs actual = jit(f)(column, row);
  const Inputs expected = f(column, row);
  EXPECT_TRUE(all(actual[0] == expected[0]) & all(actual[1] == expected[1]));
}

TEST(Fusion, AStencilIsCutAtItsBorders) {
  const Setting guarded("guard_pages", true);
  const auto f = [](const Array& x) { return roll(x, 1, 0) + roll(x, -2, 1) + pad(x[Slice{3}], {{1, 2}, {0, 0}}); };
  const Array x = sample({67, 131}, int32, 1, -99, 99);
  EXPECT_TRUE(same(jit(f)(x), f(x)));
  EXPECT_GT(launches_of(f, x).size(), 1);
}

TEST(Fusion, AnUpdateOfMostOfAnArrayNeedsNoScatter) {
  const Indices inside = {Slice{1, -1}, Slice{2}};
  const Array x = sample({67, 131}, int32, 1, -99, 99);
  const auto f = [&](const Array& u) { return u.at(inside).add(u[{Slice{2}, Slice{.stop = -2}}]); };
  EXPECT_TRUE(same(jit(f)(x), x + pad(x[{Slice{2}, Slice{.stop = -2}}], {{1, 1}, {2, 0}})));
  EXPECT_THAT(jit(f).compiled_text(x), ::testing::Not(HasSubstr("scatter")));
}

TEST(Algebra, SumsOverOuterProductsNeverFormThem) {
  const auto f = [](const Array& a, const Array& b) {
    const Array outer = expand_dims(a, 2) * expand_dims(b, 1);
    const Array norms = sum(square(outer), {.axis = {1, 2}});
    return Inputs{norms, sum(outer / 2 * norms.reshape({-1, 1, 1}), {0}), sum(outer * b[0], {1})};
  };
  const Array a = sample({50, 90}, float32, 1, 0, 1);
  const Array b = sample({50, 70}, float32, 2, 0, 1);
  const auto rounded = [](const Array& x) { return x.astype(float32); };
  EXPECT_TRUE(close(jit(f)(a, b), tree::map(rounded, f(a.astype(float64), b.astype(float64))), 1e-6));
  const auto norms = jit([&](const Array& x, const Array& y) { return f(x, y)[0]; });
  EXPECT_THAT(norms.traced_text(a, b), HasSubstr("f32[50,90,70]"));
  const std::string kernels = norms.compiled_text(a, b);
  EXPECT_THAT(kernels, ::testing::Not(ContainsRegex("< (90|70)\n +reduce i. < (90|70)|< 6300")));
}

TEST(Memory, AttentionsScoresAreNeverWhole) {
  const Setting threads("threads", 2);
  const auto f = [](const Array& q) { return matmul(nn::softmax(matmul(q, swapaxes(q, 1, 2))), q); };
  const Array q = sample({64, 128, 8}, float32, 1, -1, 1);
  const Array expected = f(q);
  block_until_ready(expected);
  const Profile profile;
  const Array actual = jit(f)(q);
  EXPECT_LT(profile.peak_bytes().at("device"), 64 * 128 * 128 * sizeof(float) / 4);
  EXPECT_TRUE(close(actual, expected, 1e-5));
}

TEST(Simplify, MergesEqualWorkAndDropsDeadWork) {
  const auto f = [](const Array& x) { return (cos(x), sort(x) + sort(x)); };
  const auto launches = launches_of(f, ones({100}));
  ASSERT_EQ(launches.size(), 2);
  EXPECT_THAT(launches[1].ops, ::testing::Not(Contains("cos")));
}

TEST(Simplify, KeepsNaNAndSignedZeros) {
  const auto f = jit([](const Array& x) { return stack({x * 0, x - x, 1 / (-0.0 * x + 0)}); });
  EXPECT_TRUE(holds(f(array({INFINITY, 1.f})), {NAN, 0, NAN, 0, NAN, INFINITY}));
}

TEST(Rounding, ARecomputedValueEqualsItself) {
  const Array x = sample({40, 100}, float32, 1) * 1e30;
  const auto scores = [](const Array& a) { return a * 0.3 + 0.7; };
  EXPECT_TRUE(same(jit([&](const Array& a) { return argmax(scores(a), {1}); })(x), argmax(scores(x), {1})));
  EXPECT_TRUE(same(jit([](const Array& a) { return nn::softmax(a * 0.3); })(x), nn::softmax(x * 0.3)));
}

TEST(Reductions, LongSumsDoNotStall) {
  const Array x = ones({100'000'000});
  EXPECT_EQ(sum(x).item<float>(), 1e8f);
  EXPECT_EQ(jit([](const Array& a) { return sum(a); })(x).item<float>(), 1e8f);
  const auto columns = [](const Array& a) { return sum(a.reshape({-1, 2}), {0}); };
  EXPECT_TRUE(holds(columns(x), {5e7, 5e7}, 0));
  EXPECT_TRUE(holds(jit(columns)(x), {5e7, 5e7}, 0));
  EXPECT_EQ(dot(x, x).item<float>(), 1e8f);
  EXPECT_EQ(jit(dot)(x, x).item<float>(), 1e8f);
}

TEST(Reductions, BlocksWithRemaindersCoverEveryElementOnce) {
  const Setting guarded("guard_pages", true);
  for (const Shape& shape : {Shape{1, 100003, 1}, Shape{4099, 3, 5}, Shape{67, 1031, 2}, Shape{3, 2, 8209}}) {
    const Array x = sample(shape, int32, 1);
    for (const Axes& axes : {Axes(), Axes(0), Axes(1), Axes(2), Axes({0, 1}), Axes({0, 2})}) {
      const auto f = [&](const Array& a) { return std::vector{sum(a * a, {axes}), max(a, {axes})}; };
      EXPECT_TRUE(close(jit(f)(x), f(x), 0));
    }
  }
}

TEST(Threads, LargeKernelsGiveTheSameBitsEveryRun) {
  const auto f = [](const Array& x) {
    return std::vector{nn::softmax(matmul(x, transpose(x))), sum(exp(x), {0}), tanh(ravel(x))};
  };
  const Array x = sample({701, 303}, float32, 1, -0.2, 0.2);
  const auto compiled = jit(f);
  const Inputs first = compiled(x);
  EXPECT_TRUE(close(first, f(x), 1e-5));
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(close(compiled(x), first, 0));
  const Setting threads("threads", 5);
  EXPECT_TRUE(close(compiled(x), first, 1e-5));
}

TEST(Memory, TemporariesShareTheArena) {
  const auto f = jit([](Array x) {
    for (int i = 0; i < 10; ++i) x = cumsum(x, {1});
    return sum(x);
  });
  const Array x = zeros({100, 100});
  const Profile profile;
  f(x);
  EXPECT_LT(profile.peak_bytes().at("device"), 3 * 40000);
}

TEST(Memory, ALoopUpdatesALargeCarryInPlace) {
  const auto fill = [](const Array& table) {
    return fori_loop(0, 50, [](const Array& i, const Array& t) { return t.at(i).set(i); }, table);
  };
  const auto compiled = jit(fill);
  Array table = zeros({50, 1000});
  const Profile profile;
  const Array filled = compiled(std::move(table));
  EXPECT_LT(profile.peak_bytes().at("device"), 20000);
  EXPECT_TRUE(same(filled, fill(zeros({50, 1000}))));
}

TEST(Dump, WritesEachStage) {
  const std::filesystem::path folder = ::testing::TempDir() + "ramie_dump_" + std::to_string(getpid());
  const Setting dump("dump", folder.string());
  jit([](const Array& x) { return x * 12345; })(1);
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path());
  std::filesystem::remove_all(folder);
  for (const char* stage : {"traced", "simplify", "kernels"}) EXPECT_THAT(names, Contains(HasSubstr(stage)));
}

}  // namespace
}  // namespace ramie::testing
