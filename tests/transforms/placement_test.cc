#include "support/places.h"

namespace ramie::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Pair = std::pair<Array, Array>;
using Unary = std::function<Array(const Array&)>;

RAMIE_ON_EACH_DEVICE(Placement);

Array three_sines(const Array& x) { return sin(sin(sin(x))); }

TEST_P(Placement, AllThatIsDerivedFromAHostRegionRunsOnTheHost) {
  const Array x = put(arange(16, float32));
  const auto total = [](const Unary& g) -> Unary { return [g](const Array& a) { return sum(g(a)); }; };
  const std::vector<std::function<Unary(const Unary&)>> transforms = {
      [&](const Unary& g) { return grad(checkpoint(total(g))); },
      [&](const Unary& g) { return grad(total(g)); },
      [&](const Unary& g) { return grad(total(grad(checkpoint(total(g))))); },
      [&](const Unary& g) { return vmap(grad(checkpoint(total(g)))); },
      [&](const Unary& g) { return grad(checkpoint(total(jit(g)), checkpoint_policies::everything_saveable)); },
      [&](const Unary& g) { return [g](const Array& a) { return jvp(g, a, a).second; }; },
      [&](const Unary& g) { return [g](const Array& a) { return linearize(checkpoint(g), a).second(a); }; },
      [&](const Unary& g) { return hessian(total(g)); },
  };
  for (const auto& transform : transforms) {
    const Array expected = transform(three_sines)(x);
    const Unary placed = transform(compute_on("host")(three_sines));
    const Profile profile;
    EXPECT_TRUE(close(jit(placed)(x), expected, 1e-5));
    EXPECT_TRUE(close(placed(x), expected, 1e-5));
    EXPECT_THAT(places_of(profile, {"sin", "cos"}), all_on("host"));
  }
  EXPECT_TRUE(
      holds(jit(transforms[0](compute_on("device_host")(three_sines)))(x)[Slice{.stop = 3}], {1, 0.264508, -0.180099}));
}

TEST_P(Placement, ARegionInsideItsLikeAddsNoTransfer) {
  const auto twice = compute_on("host")([](const Array& x) { return 2 * x; });
  const auto f = compute_on("host")([&](const Array& x) { return jit(twice)(3 * x); });
  const Array x = put(array({1.F, 2.F}));
  for (const Unary& each : {Unary(f), Unary(jit(f))}) {
    Profile profile;
    const Array y = each(x);
    profile.stop();
    EXPECT_TRUE(holds(y, {6, 12}));
    EXPECT_EQ(y.device(), device);
    EXPECT_EQ(y.memory_kind(), "device");
    EXPECT_THAT(bytes_sent_to(profile, "host"), ElementsAre(8));
    EXPECT_THAT(bytes_sent_to(profile, "device"), ElementsAre(8));
  }
}

TEST_P(Placement, NoFusionCrossesTheBorder) {
  const Array x = random({8}, 1);
  const auto launches = launches_of([](const Array& a) { return exp(compute_on("host")(sin)(tanh(a))); }, x);
  ASSERT_EQ(launches.size(), 3);
  EXPECT_EQ(launches[0].place + launches[1].place + launches[2].place, "devicehostdevice");
  EXPECT_THAT(launches[1].ops, ElementsAre("sin"));
}

TEST_P(Placement, ADeviceRegionInsideAHostRegionIsAnErrorThatLeavesNoTrace) {
  const Array x = random({3}, 1);
  const auto inner = jit(compute_on("device")(sin));
  const Array expected = inner(x);
  EXPECT_FAILS(compute_on("host")(inner)(x), "is inside a host region");
  EXPECT_FAILS(compute_on("gpu"), R"(there is no place called "gpu")");
  const Profile profile;
  EXPECT_TRUE(same(compute_on("device")(inner)(x), expected));
  EXPECT_THAT(places_of(profile, {"sin"}), all_on("device"));
}

TEST_P(Placement, OneJittedFunctionRunsWhereItIsCalled) {
  const Array x = random({3}, 1);
  const auto f = jit(sin);
  const Profile profile;
  block_until_ready(f(x));
  block_until_ready(compute_on("host")(f)(x));
  block_until_ready(f(x));
  block_until_ready(f(device_put(x, "host")));
  EXPECT_THAT(places_of(profile, {"sin"}), ElementsAre("device", "host", "device", "host"));
}

TEST_P(Placement, AHostRegionsResidualsStayOnTheHost) {
  const auto residuals = saved_residuals(compute_on("host")(three_sines), placeholder({9}, float32));
  EXPECT_EQ(residuals.size(), 3);
  EXPECT_THAT(residuals, Each(::testing::Field(&StoredValue::place, "host")));
}

TEST_P(Placement, MixingKindsIsAnErrorOutsideARegionExceptForScalars) {
  const Array x = random({3}, 1);
  const Array h = device_put(x, "pinned_host");
  EXPECT_FAILS(x + h, "f32[3] is in device memory and f32[3]@host in host memory");
  EXPECT_FAILS(jit(add)(h, x), "f32[3]@host is in host memory and f32[3] in device memory");
  EXPECT_FAILS(device_put(x, "disk"), "no kind of memory");
  const auto scaled = [](const Array& a, const Array& b) { return a * sum(b) + 1; };
  for (const auto& [a, b] : {Pair{x, h}, Pair{h, x}}) {
    for (const Array& y : {scaled(a, b), jit(scaled)(a, b)}) {
      EXPECT_EQ(y.memory_kind(), a.memory_kind());
      EXPECT_TRUE(close(y, scaled(x, x), 1e-6));
    }
  }
  for (const char* place : {"host", "device"})
    EXPECT_TRUE(same(compute_on(place)([&](const Array& a) { return a + x + h; })(h), x + x + x));
}

TEST_P(Placement, CompositesAndTransformsTakeHostArrays) {
  const Array x = abs(random({3, 3}, 1));
  const auto doubled = [](const Array& a) {
    return while_loop([](const Array& c) { return sum(c) < 100; }, [](const Array& c) { return 2 * c; }, a);
  };
  const auto looped_in_a_region = [](const Array& a) {
    const auto body = [&](const Array& b) {
      return fori_loop(0, 3, [&](auto /*i*/, const Array& c) { return c + b; }, a);
    };
    return compute_on("host", {.out_memory_kind = std::string(a.memory_kind())})(body)(a);
  };
  const std::vector<Unary> all = {[](const Array& a) { return a.at(0).set(1) + ones_like(a); },
                                  [](const Array& a) { return argmax(a, {0}); },
                                  [](const Array& a) { return tril(a); },
                                  doubled,
                                  looped_in_a_region,
                                  jacrev(sin)};
  for (const Unary& f : all) {
    for (const Array& y : {f(device_put(x, "host")), jit(f)(device_put(x, "host"))}) {
      EXPECT_TRUE(close(y, f(x), 1e-6));
      EXPECT_EQ(y.memory_kind(), "host");
    }
  }
  EXPECT_FAILS(device_put(x, "host") + ones({3}), "in device memory");
}

TEST_P(Placement, ABatchedBranchPicksAmongResidualsOnTheHost) {
  const Array x = random({6, 3}, 1);
  const auto slopes = [&](const Unary& branch) {
    return vmap(grad([&](const Array& row) { return sum(cond(row[0] > 0, branch, square, row)); }))(x);
  };
  EXPECT_TRUE(close(slopes(compute_on("host")(three_sines)), slopes(three_sines), 1e-6));
}

TEST_P(Placement, ADonatedHostArrayIsUpdatedInPlace) {
  const auto decay = jit(compute_on("host", {.out_memory_kind = "host"})([](const Array& m) { return 0.5 * m; }));
  Array moments = device_put(put(ones({1000})), "host");
  const Profile profile;
  moments = decay(std::move(moments));
  EXPECT_EQ(profile.peak_bytes().at("host"), 0);
  EXPECT_TRUE(same(moments, full({1000}, 0.5F)));
}

TEST_P(Placement, AParameterOnTheHostGetsItsGradientThere) {
  const Array x = random({3}, 1);
  const auto loss = [&](const Array& w, const Array& /*unused*/) {
    return sum(device_put(w, "device") * x) + sum(device_put(w, "device"));
  };
  const Array w = device_put(x, "host");
  for (const auto& [used, unused] : {grad<0, 1>(loss)(w, w), jit(grad<0, 1>(loss))(w, w)}) {
    EXPECT_EQ(used.memory_kind(), "host");
    EXPECT_EQ(unused.memory_kind(), "host");
    EXPECT_TRUE(close(used, x + 1, 1e-6));
    EXPECT_TRUE(holds(unused, {0, 0, 0}));
  }
}

TEST_P(Placement, AScanStreamsHostWeightsASliceAtATimeAndAStepAhead) {
  constexpr size_t kLayers = 12;
  constexpr size_t kSlice = sizeof(float) * 96 * 96;
  const Array weights = random({kLayers, 96, 96}, 1) / 9;
  const Array x = random({4, 96}, 2);
  const auto loss = [](const Array& ws, const Array& start) {
    const auto layer =
        checkpoint([](const Array& h, const Array& w) { return tanh(matmul(h, device_put(w, "device"))); });
    return sum(
        scan([&](const Array& h, const Array& w) { return std::pair{layer(h, w), std::nullopt}; }, start, ws).first);
  };
  const Array on_host = device_put(weights, "host");
  const Array expected = grad(loss)(weights, x);
  const auto gradient = jit(grad(loss));
  Profile profile;
  const Array actual = gradient(on_host, x);
  profile.stop();
  EXPECT_TRUE(close(actual, expected, 1e-4));
  EXPECT_EQ(actual.memory_kind(), "host");
  EXPECT_EQ(bytes_sent_to(profile, "device"), std::vector(2 * kLayers, kSlice));
  EXPECT_EQ(bytes_sent_to(profile, "host"), std::vector(kLayers, kSlice));
  EXPECT_THAT(profile.transfers(), Each(::testing::Field(&Transfer::queue_id, 2)));
  EXPECT_LT(profile.peak_bytes().at("device"), 7 * kSlice);
}

TEST_P(Placement, AFailureInAStreamingScanLeavesTheQueuesUsable) {
  const auto f = jit([](const Array& xs) {
    const auto step = [](const Array& total, const Array& x) {
      debug::check(all(x > 0), "not positive");
      return Pair{total + sum(x), device_put(2 * x, "host")};
    };
    return scan(step, 0.F, xs, {.reverse = true}).second;
  });
  const Array xs = abs(random({5, 1000}, 1)) + 1;
  EXPECT_FAILS(f(device_put(xs.at({2, 7}).set(-1), "host")), "not positive");
  EXPECT_TRUE(same(f(device_put(xs, "host")), 2 * xs));
}

TEST_P(Placement, AdamWithItsMomentsOnTheHostTrainsTheSameWithoutThoseBytesOnTheDevice) {
  const Array target = random({100, 100}, 1);
  const auto adam = [](const Array& g, const Pair& moments) {
    const Pair next{0.9 * moments.first + 0.1 * g, 0.99 * moments.second + 0.01 * g * g};
    return std::pair{0.05 * next.first * rsqrt(next.second + 1e-8), next};
  };
  const auto train = [&](const char* place) {
    const auto step = jit([&](const Array& w, const Pair& moments) {
      const Array g = grad([&](const Array& a) { return sum(square(a - target)); })(w);
      const auto [change, next] = compute_on(place, {.out_memory_kind = place})(adam)(g, moments);
      return std::pair{w - device_put(change, "device"), next};
    });
    std::pair state{put(zeros({100, 100})), device_put(put(zeros({2, 100, 100})), place)};
    Pair moments{state.second[0], state.second[1]};
    const MemoryReport report = step.memory(state.first, moments);
    const Profile profile;
    for (int i = 0; i < 20; ++i) std::tie(state.first, moments) = step(state.first, moments);
    EXPECT_THAT(places_of(profile, {"rsqrt"}), all_on(place));
    EXPECT_EQ(moments.first.memory_kind(), place);
    return std::pair{state.first, report.argument_bytes.at("device") + report.result_bytes.at("device")};
  };
  const auto [on_device, all_bytes] = train("device");
  const auto [on_host, fewer_bytes] = train("host");
  EXPECT_TRUE(close(on_host, on_device, 1e-5));
  EXPECT_EQ(all_bytes - fewer_bytes, 4 * target.size() * sizeof(float));
}

TEST_P(Placement, TheHostHasQueuesOfItsOwnThatEventsCover) {
  const Array h = device_put(random({3}, 1), "host");
  const Gate gate;
  wait_event(gate, 1);
  const auto scope = queue(1);
  Profile profile;
  const Array y = -h;
  EXPECT_THAT(profile.launches(), IsEmpty());
  gate.open();
  record_event().synchronize();
  EXPECT_THAT(places_of(profile, {"negative"}), all_on("host"));
}

}  // namespace
}  // namespace ramie::testing
