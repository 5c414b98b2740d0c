#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

constexpr auto kIdentity = [](const Array& x) { return x; };
constexpr auto kSum = [](const Array& x) { return psum(x, "i"); };

TEST(ShardMap, SumsIntoAnUnsplitResult) {
  EXPECT_TRUE(holds(shard_map(kSum, {line(), P("i"), P()})(arange(8.0)), {12, 16}));
  EXPECT_FAILS(shard_map(kIdentity, {line(), P("i"), P()})(arange(8.0)),
               "the result may vary along i, which its spec omits");
}

TEST(ShardMap, WithoutTheCheckAnUnsplitResultIsTheFirstDevices) {
  const auto first = shard_map(kIdentity, {line(), P("i"), P(), false});
  EXPECT_TRUE(holds(first(counting({8})), {1, 2}));
  EXPECT_TRUE(holds(first(array({true, false, false, true})), {1}));
  EXPECT_TRUE(holds(grad([&](const Array& x) { return sum(first(x)); })(counting({4})), {0.25, 0.25, 0.25, 0.25}));
}

TEST(ShardMap, TheFirstAxisOfASplitIsTheMostSignificant) {
  const auto place = [](const Array& x) { return 0 * x + 10 * axis_index("x") + axis_index("y"); };
  EXPECT_TRUE(holds(shard_map(place, {square_mesh(), P({"x", "y"}), P({"x", "y"})})(zeros({4})), {0, 1, 10, 11}));
  EXPECT_TRUE(holds(shard_map(place, {square_mesh(), P({"y", "x"}), P({"y", "x"})})(zeros({4})), {0, 10, 1, 11}));
  EXPECT_TRUE(holds(shard_map(kIdentity, {square_mesh(), P("x"), P({"x", "y"})})(counting({2})), {1, 1, 2, 2}));
  EXPECT_TRUE(holds(shard_map(kIdentity, {square_mesh(), P("x", "y"), P("y", "x")})(counting({2, 2})), {1, 3, 2, 4}));
}

TEST(ShardMap, AGradientInsideIsSummedOnlyWithTheCheck) {
  const Array x = counting({4});
  const auto by_weight = [](const Array& w, const Array& own) {
    return grad([&](const Array& v) { return sum(v * own); })(w)[newaxis];
  };
  EXPECT_TRUE(holds(shard_map(by_weight, {line(), {P(), P("i")}, P("i")})(1.0, x), {10, 10, 10, 10}));
  EXPECT_TRUE(holds(shard_map(by_weight, {line(), {P(), P("i")}, P("i"), false})(1.0, x), {1, 2, 3, 4}));
  EXPECT_TRUE(holds(pmap(by_weight, {.in_axes = {std::nullopt, 0}})(1.0, x), {1, 2, 3, 4}));

  const auto of_total = grad([](const Array& own) { return psum(sum(own * own), "i"); });
  EXPECT_TRUE(holds(on_line(of_total)(x), {2, 4, 6, 8}));
  EXPECT_TRUE(holds(on_line(of_total, false)(x), {8, 16, 24, 32}));
  EXPECT_TRUE(holds(pmap(of_total, {"i"})(x), {8, 16, 24, 32}));
}

TEST(ShardMap, ZerosLikeAVaryingValueVary) {
  const auto by_offset = [](const Array& x) {
    return grad([&](const Array& d) { return sum(square(x + d)); })(zeros_like(x));
  };
  EXPECT_TRUE(holds(on_line(by_offset)(counting({4})), {2, 4, 6, 8}));
}

TEST(ShardMap, CarriesAndBranchesAreCastForTheUser) {
  const auto f = [](const Array& x) {
    const Array total = scan([](const Array& c, const Array& a) { return std::pair{c + a, c}; }, 0.0, x).first;
    const Array halved = while_loop([](const Array& c) { return c > 2; }, [](const Array& c) { return c / 2; }, total);
    const Array counted =
        while_loop([&](const Array& c) { return c < total; }, [](const Array& c) { return c + 4; }, 0.0);
    return stack({total, halved, counted, cond(total > 8, [] { return Array(1.0); }, [] { return Array(2.0); })});
  };
  EXPECT_TRUE(holds(on_line(f)(counting({8})), {3, 1.5, 4, 2, 7, 1.75, 8, 2, 11, 1.375, 12, 1, 15, 1.875, 16, 1}));
  const auto chosen = [](const Array& x) {
    return cond(x[0] > 2, [] { return ones({1}); }, [] { return zeros({1}); });
  };
  EXPECT_FAILS(shard_map(chosen, {line(), P("i"), P()})(counting({4})), "may vary along i");
}

TEST(ShardMap, ACustomDerivativeIsSummedForWhatAllDevicesShare) {
  using Pair = std::pair<Array, Array>;
  const auto times =
      custom_vjp([](const Array& w, const Array& x) { return w * x; },
                 [](const Array& w, const Array& x) { return std::pair{w * x, Pair{w, x}}; },
                 [](const Pair& saved, const Array& g) { return std::tuple{g * saved.second, g * saved.first}; });
  const auto mapped = shard_map(times, {line(), {P(), P("i")}, P("i")});
  EXPECT_TRUE(holds(grad([&](const Array& w) { return sum(mapped(w, counting({4}))); })(ones({1})), {10}));
}

TEST(ShardMap, ACachedFunctionSeesTheAxesAroundEachCall) {
  const auto size = jit([](const Array& x) { return x * axis_size("i"); });
  const auto scaled = [&](const Array& x) { return x * size(1.0); };
  EXPECT_TRUE(holds(on_line(scaled)(ones({4})), {4, 4, 4, 4}));
  EXPECT_TRUE(holds(pmap(scaled, {"i"})(ones({2})), {2, 2}));
  EXPECT_TRUE(holds(vmap(scaled, {.axis_name = "i"})(ones({3})), {3, 3, 3}));
  EXPECT_FAILS(size(1.0), R"(there is no axis "i" here)");
}

TEST(ShardMap, MeshesOfTheSameDevicesMixInOneFunction) {
  const auto rows = shard_map([](const Array& x) { return psum(x, "y"); }, {square_mesh(), P("x", "y"), P("x")});
  const auto f = [&](const Array& x) { return on_line([](const Array& a) { return a + axis_index("i"); })(rows(x)); };
  EXPECT_TRUE(holds(jit(f)(counting({4, 2})), {3, 8, 13, 18}));
  EXPECT_TRUE(holds(f(counting({4, 2})), {3, 8, 13, 18}));
}

TEST(ShardMap, AHostRegionRunsOnEachDevicesHost) {
  const auto twice = compute_on("host")([](const Array& x) { return 2 * x; });
  const auto f = shard_map([&](const Array& x) { return 4 * twice(3 * x); }, {square_mesh(), P("x", "y"), P("x", "y")});
  const Array x = counting({4, 4});
  const Profile profile;
  const Array y = f(x);
  EXPECT_EQ(std::ranges::count(profile.launches(), "host", &Launch::place), std::ssize(local_devices()));
  EXPECT_TRUE(same(y, 24 * x));
  EXPECT_TRUE(same(grad([&](const Array& a) { return sum(f(a)); })(x), full({4, 4}, 24.0f)));
}

TEST(ShardMap, PrintsOnceWhatDoesNotVary) {
  const auto report = [](const Array& x) {
    debug::print("all {}", {psum(x, "i")});
    debug::print("own {}", {0 * x});
    return x;
  };
  ::testing::internal::CaptureStdout();
  on_line(report)(ones({4}, int32));
  const std::string text = ::testing::internal::GetCapturedStdout();
  EXPECT_EQ(std::ranges::count(text, '4'), 1);
  EXPECT_EQ(std::ranges::count(text, '0'), std::ssize(local_devices()));
}

TEST(ShardMap, ErrorsGiveThePathAndTheSizes) {
  using Named = std::map<std::string, Array>;
  const auto with = [](Specs in, Specs out = P("i")) {
    return shard_map([](const Named& arrays) { return arrays; },
                     {line(), in, out})(Named{{"a", ones({4})}, {"b", ones({6})}});
  };
  EXPECT_FAILS(with(P("j")), R"(the spec of argument 0.a has the axis "j", but the mesh has i)");
  EXPECT_FAILS(with(P("i", std::nullopt)), "argument 0.a is f32[4], of rank 1, but its spec has 2 entries");
  EXPECT_FAILS(with(P("i")),
               "argument 0.b is f32[6], whose axis 0 of size 6 does not divide among the 4 devices along i");
  EXPECT_FAILS(with({P(), P()}), "in_specs has a list of 2 entries where the tree has 1");
  EXPECT_FAILS(with(P(), P({"i", "i"})), R"(the spec of the result at a has the axis "i" twice)");
  EXPECT_FAILS(on_line(on_line(kIdentity))(ones({16})), "inside another shard_map");
  EXPECT_FAILS(on_line([](const Array& x) { return psum(x, "j"); })(ones({4})), R"(no axis "j" here; the axes are i)");
  EXPECT_FAILS(make_mesh({8}, "i"), "this needs 8 devices, but there are 4");
  EXPECT_FAILS(make_mesh({2, 2}, {"i", "i"}), "each axis needs a name of its own");
  EXPECT_FAILS(Mesh({2}, "i", {devices()[0], devices()[0]}), "a device is in the mesh twice");
}

}  // namespace
}  // namespace ramie::testing
