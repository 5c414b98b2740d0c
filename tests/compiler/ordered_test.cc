#include "support/compare.h"

// Scatters, running totals, sorts and concatenations, whose generated code has another form at many sizes. The eager
// kernels share none of it.

namespace ramie::testing {
namespace {

void expect_generated(const auto& f, const Array& x, double tolerance) {
  const Setting guarded("guard_pages", true);
  EXPECT_TRUE(close(jit(f)(x), f(x), tolerance)) << x.dtype() << x.shape();
  EXPECT_THAT(jit(f).compiled_text(x),
              ::testing::Not(ContainsRegex("\n +(scatter|cumulative|argsort|concatenate)\\(")));
}

TEST(Generated, Scatters) {
  for (const Shape& shape : {Shape{9}, {9, 1}, {9, 5}, {9, 200}, {3, 9, 37}, {700, 3}}) {
    for (const int64_t picks : {0, 1, 40, 3000}) {
      const Array at = sample({picks}, int32, 2, -12, 12);
      const auto f = [&](const Array& x) {
        const Array updates = cos(x[abs(at) % 3]) + 1;
        return Inputs{x.at(at).add(updates), x.at(at).set(updates), x.at(at).max(updates)};
      };
      expect_generated(f, sample(shape, float32, 1), 1e-4);
    }
  }
}

TEST(Generated, RunningTotals) {
  for (const Shape& shape : {Shape{1}, {1000}, {3, 70}, {70, 3}, {5, 9, 37}, {2, 300, 64}}) {
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const auto f = [&](const Array& x) {
        return Inputs{cumsum(x * 2, {axis}), cumsum(x, {axis, true}), cummin(x, {axis, true}),
                      cumprod(sign(x), {axis})};
      };
      for (const DType dtype : {float32, int32}) expect_generated(f, sample(shape, dtype, 1, -9, 9), 1e-6);
    }
  }
}

TEST(Generated, SortsAreStableAndPutNanLast) {
  for (const Shape& shape : {Shape{1}, {64}, {65}, {40, 7}, {19, 300}, {20'000}}) {
    for (const DType dtype : {float16, float32, float64, int8, uint32, int64, bool_}) {
      const Array whole = round(sample(shape, float32, 1, dtype == uint32 ? 0 : -50, 50));
      const Array x =
          astype(is_floating(dtype) ? where(whole == 7, NAN, where(whole == 8, -0.0, whole)) : whole, dtype);
      const auto f = [](const Array& all) {
        return Inputs{argsort(all), argsort(all, {.descending = true}),
                      top_k(all, std::min<int64_t>(all.shape(-1), 5)).second};
      };
      expect_generated(f, x, 0);
    }
  }
}

TEST(Generated, ConcatenationsOfOneShapeShareTheirCode) {
  const auto f = [](const Array& x) {
    return Inputs{stack(unstack(x), 0) + 1, stack(unstack(x), 1), stack(unstack(x), 2)};
  };
  const Array x = sample({50, 4, 3}, float32, 1);
  expect_generated(f, x, 0);
  EXPECT_THAT(jit(f).compiled_text(x), ::testing::Not(HasSubstr("kernel4")));
}

}  // namespace
}  // namespace ramie::testing
