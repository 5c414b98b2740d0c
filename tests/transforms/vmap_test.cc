#include "support/compare.h"

namespace ramie::testing {
namespace {

using Pair = std::pair<Array, Array>;

TEST(Vmap, AxesAreTreePrefixes) {
  const Array x = sample({2, 3}, float32, 1);
  const auto f = [](const Pair& p, const Array& scale) { return Pair{(p.first + p.second) * scale, scale}; };
  const auto [sums, scale] =
      vmap(f, {.in_axes = {{0, -1}, std::nullopt}, .out_axes = {1, std::nullopt}})(Pair{x, transpose(x)}, 2);
  EXPECT_TRUE(same(sums, transpose(4 * x)));
  EXPECT_EQ(scale.shape(), Shape{});
}

TEST(Vmap, NestsAndBroadcastsWhatIsNotMapped) {
  const auto table = vmap(vmap(subtract, {.in_axes = {std::nullopt, 0}}), {.in_axes = {0, std::nullopt}});
  EXPECT_TRUE(same(table(arange(2), arange(3)), array({0, -1, -2, 1, 0, -1}, {2, 3})));
  EXPECT_TRUE(holds(vmap([] { return 7; }, {.axis_size = 2})(), {7, 7}));
}

TEST(Vmap, ExplainsItsMistakes) {
  EXPECT_FAILS(vmap(add)(ones({2}), ones({3})),
               "mapped sizes differ: 2 for axis 0 of argument 0 (f32[2]), but 3 for axis 0 of argument 1 (f32[3])");
  EXPECT_FAILS(vmap(add)(ones({2}), 1), "there is no axis 0 of argument 1 (i32[]) to map over");
  EXPECT_FAILS(vmap(add, {.in_axes = {0, 0, 0}})(ones({2}), ones({2})),
               "in_axes has a list of 3 entries where the tree has 2");
  EXPECT_FAILS(vmap(sin, {.in_axes = std::nullopt})(1), "no argument is mapped");
  EXPECT_FAILS(vmap(sin, {.out_axes = std::nullopt})(ones({2})),
               "the result depends on the mapped axis, but out_axes gives it none");
}

TEST(Vmap, ACondLetsNoNaNThroughFromTheBranchNotTaken) {
  const auto f = [](const Array& w, const Array& x) {
    return cond(x > 0, [&] { return sqrt(w * x); }, [&] { return w * x; });
  };
  const auto each = vmap(f, {.in_axes = {std::nullopt, 0}});
  const auto total = [&](const Array& w, const Array& x) { return sum(each(w, x)); };
  const Array x = array({4.f, -1.f});
  EXPECT_TRUE(holds(each(1.0, x), {2, -1}));
  const auto [by_w, by_x] = jit(grad<0, 1>(total))(1.0, x);
  EXPECT_TRUE(holds(by_w, {0}));
  EXPECT_TRUE(holds(by_x, {0.25, 1}));
  EXPECT_TRUE(holds(grad(grad(total))(1.0, x), {-0.5}));
  EXPECT_TRUE(holds(vmap(grad<1>(f), {.in_axes = {std::nullopt, 0}})(1.0, x), {0.25, 1}));
}

TEST(Vmap, ABranchNotTakenNeitherFailsNorLoops) {
  const auto halve_to_one = [](const Array& n) {
    return while_loop([](auto k) { return k != 1; }, [](auto k) { return k >> 1; }, n);
  };
  const auto checked = [](const Array& n) { return debug::check(n > 0, "not positive"), n; };
  const Array n = array({8, 0});
  EXPECT_TRUE(holds(vmap([&](const Array& k) { return cond(k > 0, halve_to_one, negative, k); })(n), {1, 0}));
  EXPECT_TRUE(holds(jit(vmap([&](const Array& k) { return cond(k > 0, checked, negative, k); }))(n), {8, 0}));
}

}  // namespace
}  // namespace ramie::testing
