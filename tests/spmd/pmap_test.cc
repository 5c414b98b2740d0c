#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

TEST(Pmap, TracesOnceForEachSignature) {
  int traces = 0;
  const auto identity = pmap([&](const Array& x) { return ++traces, x; });
  for (const Array& x : {counting({4, 1}), ones({4, 1}, int32), counting({4, 2}), counting({4, 1})})
    EXPECT_TRUE(same(identity(x), x));
  EXPECT_EQ(traces, 3);
}

TEST(Pmap, TheResultsStructureBelongsToItsTrace) {
  const auto f = pmap([](const Array& x) { return std::pair{Inputs(x.ndim(), x), static_cast<int>(x.ndim())}; });
  for (const int rank : {1, 2, 1, 2}) {
    const auto [arrays, auxiliary] = f(ones(Shape(rank + 1, 4)));
    EXPECT_EQ(std::ssize(arrays), rank);
    EXPECT_EQ(auxiliary, rank);
  }
}

TEST(Pmap, SumsOverAllOrWithinGroups) {
  EXPECT_TRUE(
      holds(pmap([](const Array& x) { return x / psum(x, "i"); }, {"i"})(arange(4.0)), {0, 1. / 6, 1. / 3, 0.5}));
  const auto in_pairs = [](const Array& x) { return psum(x, "i", {{0, 1}, {2, 3}}); };
  EXPECT_TRUE(holds(pmap(in_pairs, {"i"})(counting({4})), {3, 3, 7, 7}));
  EXPECT_FAILS(shard_map(in_pairs, {line(), P("i"), P()})(counting({4})), "may vary along i");
}

TEST(Pmap, MapsAnyAxisAndBroadcastsTheRest) {
  const auto f = [](const Array& x, const Array& w, int power) { return std::pair{pow(x, power) * w, psum(x, "i")}; };
  const Array x = counting({3, 4});
  const auto [each, total] = pmap(f, {"i", {1, std::nullopt, 0}, {-1, std::nullopt}})(x, counting({3}), 2);
  EXPECT_TRUE(close(each, square(x) * counting({3, 1}), 1e-6));
  EXPECT_TRUE(same(total, sum(x, {1})));
  EXPECT_EQ(spec_of(each), P(std::nullopt, "i"));
}

TEST(Pmap, EachNestedOneAddsAnAxis) {
  const auto f = [](const Array& x) {
    return stack({psum(x, "rows"), psum(x, "columns"), psum(x, {"rows", "columns"})});
  };
  const auto nested = pmap(pmap(f, {"columns"}), {"rows"});
  const auto vectorised = vmap(vmap(f, {.axis_name = "columns"}), {.axis_name = "rows"});
  const auto gradient_of = [](const auto& g) { return grad([&](const Array& a) { return sum(sin(g(a))); }); };
  for (const Shape& shape : {Shape{2, 2}, {1, 4}, {4, 1}}) {
    const Array x = counting(shape);
    EXPECT_TRUE(same(nested(x), vectorised(x)));
    EXPECT_EQ(sharding_of(nested(x))->mesh.size(), 4);
    EXPECT_TRUE(close(gradient_of(nested)(x), gradient_of(vectorised)(x), 1e-5));
  }
  EXPECT_FAILS(nested(ones({2, 4})), "this needs 8 devices, but there are 4");
}

TEST(Pmap, RunsOnTheDevicesThatItIsGiven) {
  const std::vector<Device> chosen = {devices()[3], devices()[0], devices()[1]};
  const Array y =
      pmap([](const Array& x) { return x * pmax(x, "i"); }, {.axis_name = "i", .devices = chosen})(counting({3}));
  EXPECT_TRUE(holds(y, {3, 6, 9}));
  EXPECT_EQ(sharding_of(y)->mesh.devices(), chosen);
}

TEST(Pmap, ReusesTheMemoryOfWhatIsDonated) {
  const auto next = pmap([](const Array& x) { return x + 1; }, {.donate_argnums = {0}});
  const Array before = next(zeros({4, 1 << 16}));
  block_until_ready(before);
  const Profile profile;
  const Array after = next(before);
  EXPECT_EQ(profile.peak_bytes()["device"], 0);
  EXPECT_TRUE(same(after, full({4, 1 << 16}, 2.0f)));
  EXPECT_FAILS(before + 1, "was donated at");
}

TEST(Pmap, WorksAgainAfterAnError) {
  const auto add = pmap([](const Array& a, const Array& b) { return a + b; });
  EXPECT_FAILS(add(ones({4}), ones({2})), "mapped sizes differ: 4 for axis 0 of argument 0 (f32[4]), but 2");
  EXPECT_FAILS(add(ones({5}), ones({5})), "this needs 5 devices, but there are 4");
  EXPECT_FAILS(add(ones({0}), ones({0})), "the mapped axis is empty");
  EXPECT_FAILS(pmap([](const Array& a) { return a; }, {.in_axes = std::nullopt})(1), "no argument is mapped");
  EXPECT_TRUE(holds(add(ones({4}), ones({4})), {2, 2, 2, 2}));
}

}  // namespace
}  // namespace ramie::testing
