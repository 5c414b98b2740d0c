#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

const AxisIndexGroups kPairs = {{3, 0}, {1, 2}};

/// Device d sends its last (d + peer) % 2 + 1 rows to each peer, which puts them at row 2 d.
Array ragged(const Array& x) {
  const Array sizes = (axis_index("i") + arange(4)) % 2 + 1;
  const RaggedRuns runs{4 - sizes, sizes, full({4}, 2 * axis_index("i")), sizes};
  return ragged_all_to_all(x, zeros({8, x.shape(1)}, x.dtype()), runs, "i");
}

struct Case {
  const char* name;
  Array (*f)(const Array&);  ///< On blocks of [4, 8].
  bool is_linear = true;
};

#define OF(y) [](const Array& x) -> Array { return y; }
const Case kCases[] = {
    {"psum", OF(psum(x, "i"))},
    {"psum_in_groups", OF(psum(x, "i", kPairs))},
    {"pmean", OF(pmean(x, "i"))},
    {"pmean_in_groups", OF(pmean(x, "i", kPairs))},
    {"pmax", OF(pmax(x, "i")), false},
    {"pmin_in_groups", OF(pmin(x, "i", kPairs)), false},
    {"all_gather", OF(all_gather(x, "i", {.axis = 1}))},
    {"all_gather_tiled", OF(all_gather(x, "i", {-1, true, kPairs}))},
    {"psum_scatter", OF(psum_scatter(x, "i"))},
    {"psum_scatter_tiled", OF(psum_scatter(x, "i", {1, true, kPairs}))},
    {"all_to_all", OF(all_to_all(x, "i", {0, 1}))},
    {"all_to_all_tiled", OF(all_to_all(x, "i", {1, 0, true, kPairs}))},
    {"ppermute", OF(ppermute(x, "i", {{0, 2}, {2, 1}, {3, 3}}))},
    {"ragged_all_to_all", ragged},
};
#undef OF

class Collective : public ::testing::TestWithParam<Case> {
 protected:
  /// On the mesh, and by its meaning on one device.
  static Array sharded(const Array& x) {
    return on_line([](const Array& a) { return GetParam().f(a[0])[newaxis]; })(x);
  }
  static Array vectorised(const Array& x) { return vmap(GetParam().f, {.axis_name = "i"})(x); }
};

TEST_P(Collective, AgreesWithANamedVmapInEveryWidth) {
  for (const DType dtype : {float32, float64, bfloat16, int8, int32, uint64, bool_}) {
    const Array x = astype(sample({4, 4, 8}, int32, 1, 0, 100), dtype);
    EXPECT_TRUE(close(sharded(x), vectorised(x), dtype == bfloat16 ? 1e-2 : 1e-6)) << name_of(dtype);
  }
}

TEST_P(Collective, IsBatchedAndDifferentiated) {
  const Array xs = sample({3, 4, 4, 8}, float32, 2);
  EXPECT_TRUE(close(vmap(sharded)(xs), vmap(vectorised)(xs), 1e-5));
  const auto gradient_of = [](auto f) { return grad([f](const Array& x) { return sum(sin(f(x))); }); };
  EXPECT_TRUE(close(gradient_of(sharded)(xs[0]), gradient_of(vectorised)(xs[0]), 1e-5));

  const auto inside = [](const Array& x) { return grad([](const Array& a) { return sum(sin(GetParam().f(a))); })(x); };
  EXPECT_TRUE(close(pmap(inside, {"i"})(xs[0]), vmap(inside, {.axis_name = "i"})(xs[0]), 1e-5));
}

TEST_P(Collective, HasAnAdjointTranspose) {
  const Array x = sample({4, 4, 8}, float64, 3);
  const auto [y, pull_back] = vjp(sharded, x);
  const Array direction = GetParam().is_linear ? x : sample(x.shape(), float64, 4);
  const Array image = GetParam().is_linear ? y : jvp(sharded, x, direction).second;
  const Array other = sample(y.shape(), float64, 5);
  EXPECT_TRUE(close(sum(image * other), sum(direction * pull_back(other)), 1e-12));
}

INSTANTIATE_TEST_SUITE_P(Each, Collective, ::testing::ValuesIn(kCases),
                         [](const auto& test) { return test.param.name; });

TEST(Collectives, PermuteGivesZerosWhereNothingIsSent) {
  const auto shift = on_line([](const Array& x) { return ppermute(x, "i", {{0, 1}, {1, 2}, {2, 3}}); });
  EXPECT_TRUE(holds(shift(counting({4})), {0, 1, 2, 3}));
  EXPECT_TRUE(
      holds(grad([&](const Array& x) { return sum(shift(x) * 10 * counting({4})); })(counting({4})), {20, 30, 40, 0}));
}

TEST(Collectives, AnExtremesGradientIsSharedOnATie) {
  const auto largest = shard_map([](const Array& x) { return pmax(x[0], "i"); }, {line(), P("i"), P()});
  EXPECT_TRUE(holds(grad(largest)(array({5.f, 1.f, 5.f, 2.f})), {0.5, 0, 0.5, 0}));
  EXPECT_TRUE(holds(largest(array({5.f, 1.f, NAN, 2.f})), {NAN}));
}

TEST(Collectives, ARaggedExchangeKeepsTheRestOfItsOutput) {
  const auto f = [](const Array& x) {
    const Array own = axis_index("i");
    const RaggedRuns runs{zeros({4}, int32), where(arange(4) == 3 - own, own, 0), ones({4}, int32),
                          where(arange(4) == 3 - own, 3 - own, 0)};
    return ragged_all_to_all(x, full({4}, -1.0f), runs, "i");
  };
  EXPECT_TRUE(holds(on_line(f)(counting({12})), {-1, 10, 11, 12, -1, 7, 8, -1, -1, 4, -1, -1, -1, -1, -1, -1}));
}

TEST(Collectives, WorkOverSeveralAxesInTheOrderGiven) {
  const auto f = [](const Array& x) {
    return all_gather(x + 10 * axis_index({"y", "x"}), {"y", "x"}, {.tiled = true});
  };
  EXPECT_TRUE(holds(shard_map(f, {square_mesh(), P({"x", "y"}), P(), false})(counting({4})), {1, 13, 22, 34}));
  const auto over_both = [](const Array& x) {
    return vmap([](const Array& a) { return psum(a, {"i", "batch"}); }, {.axis_name = "batch"})(x);
  };
  EXPECT_TRUE(same(on_line(over_both)(counting({8})), full({8}, 36.0f)));
}

TEST(Collectives, TakeEmptyArraysAndTrees) {
  const auto f = [](const Array& x) { return psum(std::pair{x[Slice{0, 0}], ones({psum(1, "i").item<int>()})}, "i"); };
  const auto [none, fours] = shard_map(f, {line(), P("i"), P()})(ones({4}));
  EXPECT_EQ(none.size(), 0);
  EXPECT_TRUE(holds(fours, {4, 4, 4, 4}));
}

TEST(Collectives, RefuseWhatDoesNotSuitTheGroup) {
  const auto refuses = [](Array (*f)(const Array&), const char* text) { EXPECT_FAILS(on_line(f)(ones({12})), text); };
  refuses([](const Array& x) { return psum(x, "i", {{0, 1, 2}, {3}}); }, "the groups must be equally large");
  refuses([](const Array& x) { return psum(x, "i", {{0, 1}, {1, 2}}); }, "each index below 4 once");
  refuses([](const Array& x) { return psum_scatter(x, "i"); }, "axis 0 of f32[3]{i} must be 4");
  refuses([](const Array& x) { return all_to_all(x, "i", {.tiled = true}); }, "must be a multiple of 4");
  refuses([](const Array& x) { return ppermute(x, "i", {{0, 4}}); }, "out of range for 4 devices");
  refuses([](const Array& x) { return ppermute(x, "i", {{0, 1}, {2, 1}}); }, "may send once and receive once");
}

}  // namespace
}  // namespace ramie::testing
