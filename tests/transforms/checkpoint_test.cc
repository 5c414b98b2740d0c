#include "support/places.h"

namespace ramie::testing {
namespace {

using namespace checkpoint_policies;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using Unary = std::function<Array(const Array&)>;

RAMIE_ON_EACH_DEVICE(Checkpoint);

/// For each residual its name or else the first word of its source, and its place if that is the host.
std::vector<std::string> kept_by(const auto& f, const auto&... arguments) {
  std::vector<std::string> words;
  for (const StoredValue& value : saved_residuals(f, arguments...))
    words.push_back((value.name.empty() ? value.source.substr(0, value.source.find(' ')) : value.name) +
                    (value.place == "host" ? "@host" : ""));
  return words;
}

Array tagged_sines(const Array& x) {
  return sum(checkpoint_name(sin(checkpoint_name(sin(checkpoint_name(sin(x), "a")), "b")), "c"));
}

TEST_P(Checkpoint, KeepsOnlyItsArgument) {
  const auto f = checkpoint([](const Array& x) { return sin(sin(x)); });
  const Array x = put(full({}, 2.F));
  const auto [value, slope] = linearize(f, x);
  const Profile profile;
  EXPECT_TRUE(holds(stack({value, slope(1)}), {0.789072, -0.255639}));
  EXPECT_EQ(places_of(profile, {"cos"}).size(), 2);
  const std::vector<StoredValue> kept = saved_residuals(f, x);
  ASSERT_EQ(kept.size(), 1);
  EXPECT_EQ(to_string(kept[0]), "f32[], 4 bytes on the device: argument 0");
}

TEST_P(Checkpoint, EachPolicyKeepsWhatItAllowsAndTheBackwardPassNeeds) {
  const Array x = random({4, 4}, 1);
  const auto f = [](const Array& a) {
    const Array batched = matmul(a.reshape({2, 2, 4}), sin(a).reshape({2, 4, 2}));
    return tagged_sines(matmul(a, a)) + sum(sin(batched));
  };
  const auto kept = [&](const Policy& policy) {
    EXPECT_TRUE(close(jit(grad(checkpoint(f, policy)))(x), grad(f)(x), 1e-4));
    return kept_by(checkpoint(f, policy), x);
  };
  EXPECT_THAT(kept(nothing_saveable), ElementsAre("argument"));
  EXPECT_THAT(kept(everything_saveable), ::testing::UnorderedElementsAreArray(kept_by(f, x)));
  EXPECT_THAT(kept(dots_saveable), UnorderedElementsAre("argument", "matmul", "matmul"));
  EXPECT_THAT(kept(dots_with_no_batch_dims_saveable), UnorderedElementsAre("argument", "matmul"));
  EXPECT_THAT(kept(offload_dot_with_no_batch_dims()), UnorderedElementsAre("argument", "matmul@host"));
  EXPECT_THAT(kept(save_only_these_names({"b", "c"})), UnorderedElementsAre("argument", "b"));
  EXPECT_THAT(kept(save_any_names_but_these({"b"})), UnorderedElementsAre("argument", "a"));
  EXPECT_THAT(kept(save_from_both_policies(offload_dot_with_no_batch_dims(), save_only_these_names({"a"}))),
              UnorderedElementsAre("argument", "matmul@host", "a"));
  EXPECT_THAT(kept([](const Intermediate& value) { return value.op == "cos" && value.value.ndim() == 3; }),
              UnorderedElementsAre("argument", "cos"));
}

TEST_P(Checkpoint, ANameStandsForTheValueThatItTags) {
  const auto f = [](const Array& x) { return sum(exp(checkpoint_name(exp(x), "a"))); };
  const Array x = random({4}, 1);
  EXPECT_THAT(kept_by(checkpoint(f, save_only_these_names({"a"})), x), ElementsAre("a"));
  EXPECT_THAT(kept_by(checkpoint(f, save_anything_except_these_names({"a"})), x),
              UnorderedElementsAre("argument", "exp"));
}

TEST_P(Checkpoint, APolicyReachesInsideJitScanRegionsAndOtherCheckpoints) {
  const Array x = random({2, 4}, 1);
  const Unary looped = [](const Array& xs) {
    const auto step = [](const Array& total, const Array& row) {
      return std::pair{tagged_sines(row * total), std::nullopt};
    };
    return scan(step, 1.F, xs).first;
  };
  const auto kept = [&](const Unary& f) {
    const auto outer = checkpoint(f, save_only_these_names({"b"}));
    EXPECT_TRUE(close(jit(grad(outer))(x), grad(f)(x), 1e-5));
    return kept_by(outer, x);
  };
  EXPECT_THAT(kept(jit(tagged_sines)), ElementsAre("argument", "b"));
  EXPECT_THAT(kept(looped), ElementsAre("argument", "b"));
  EXPECT_THAT(kept(compute_on("host")(tagged_sines)), ElementsAre("argument", "b@host"));
  EXPECT_THAT(kept(checkpoint(tagged_sines, save_only_these_names({"a", "b"}))), ElementsAre("argument", "b"));
}

TEST_P(Checkpoint, OffloadsOnlyWhatIsNeeded) {
  const Array x = random({16}, 1);
  const auto f = checkpoint(tagged_sines, save_and_offload_only_these_names({}, {"a", "b", "c"}));
  EXPECT_THAT(kept_by(f, x), ElementsAre("argument", "a@host", "b@host"));
  const Array expected = grad(tagged_sines)(x);
  for (const Unary& gradient : {Unary(grad(f)), Unary(jit(grad(f)))}) {
    const Profile profile;
    EXPECT_TRUE(close(gradient(x), expected, 1e-6));
    EXPECT_THAT(bytes_sent_to(profile, "host"), ElementsAre(64, 64));
    std::vector<size_t> fetched = bytes_sent_to(profile, "device");
    std::erase(fetched, sizeof(float));  // The seed of an eager gradient on a GPU.
    EXPECT_THAT(fetched, ElementsAre(64, 64));
  }
}

TEST_P(Checkpoint, OffloadingInAScanMovesThoseBytesOffTheDevice) {
  constexpr size_t kLayers = 20;
  constexpr size_t kTag = sizeof(float) * 512 * 16;
  const Array weights = random({kLayers, 16, 16}, 1) / 3;
  const Array x = random({512, 16}, 2);
  const auto run = [&](const Policy& policy) {
    const auto layer = [](const Array& h, const Array& w) {
      return std::pair{sin(matmul(checkpoint_name(h, "in"), w)), std::nullopt};
    };
    const auto gradient =
        jit(grad([&](const Array& ws) { return mean(scan(checkpoint(layer, policy), x, ws).first); }));
    const Profile profile;
    const Array result = gradient(weights);
    return std::pair{result, profile.peak_bytes()};
  };
  const auto [plain, plain_peak] = run(everything_saveable);
  const auto [saved, saved_peak] = run(save_only_these_names({"in"}));
  const auto [offloaded, peak] = run(save_and_offload_only_these_names({}, {"in"}));
  EXPECT_TRUE(close(offloaded, plain, 1e-5));
  EXPECT_EQ(peak.at("host"), kLayers * kTag);
  EXPECT_EQ(saved_peak.at("host"), 0);
  EXPECT_LE(peak.at("device"), saved_peak.at("device") - (kLayers - 2) * kTag);
}

TEST_P(Checkpoint, OffloadingAroundAScanDoesToo) {
  constexpr size_t kLayers = 20;
  constexpr size_t kTag = sizeof(float) * 100 * 16;
  const Array weights = random({kLayers, 16, 16}, 1) / 3;
  const Array x = random({100, 16}, 2);
  const auto loss = [&](const Array& ws) {
    const auto layer = [](const Array& h, const Array& w) {
      return std::pair{sin(checkpoint_name(matmul(h, w), "a")), std::nullopt};
    };
    return mean(scan(layer, x, ws).first);
  };
  const auto saving = jit(grad(checkpoint(loss, save_only_these_names({"a"}))));
  const auto offloading = jit(grad(checkpoint(loss, save_and_offload_only_these_names({}, {"a"}))));
  EXPECT_TRUE(close(offloading(weights), grad(loss)(weights), 1e-5));
  EXPECT_EQ(offloading.memory(weights).working_bytes.at("host"), kLayers * kTag);
  EXPECT_LE(offloading.memory(weights).working_bytes.at("device"),
            saving.memory(weights).working_bytes.at("device") - (kLayers - 2) * kTag);
}

TEST_P(Checkpoint, OffloadingInAnUnrolledModelDoesToo) {
  constexpr size_t kLayers = 24;  // So many amplify rounding, hence float64.
  const Array w = random({64, 64}, 1).astype(float64) / 8;
  const Array x = random({2048, 64}, 2).astype(float64);
  const auto layer = [&](const Array& h) { return matmul(checkpoint_name(tanh(matmul(h, w)), "a"), w); };
  const Policy offload = save_and_offload_only_these_names({}, {"a"});
  const auto repeated = [](const Unary& each) -> Unary {
    return [each](Array h) {
      for (size_t i = 0; i < kLayers; ++i) h = each(h);
      return mean(h);
    };
  };
  const size_t tag = x.size() * sizeof(double);
  for (const Unary& f : {repeated(checkpoint(layer, offload)), Unary(checkpoint(repeated(layer), offload))}) {
    const MemoryReport report = jit(grad(f)).memory(x);
    EXPECT_EQ(report.working_bytes.at("host"), kLayers * tag);
    EXPECT_LE(report.working_bytes.at("device"), 5 * tag);
    EXPECT_TRUE(close(jit(grad(f))(x), grad(repeated(layer))(x), 1e-13));
  }
}

TEST_P(Checkpoint, DropoutDrawsTheSameMaskInBothPasses) {
  const auto dropout =
      checkpoint([](const Array& x, const Array& key) { return where(random::bernoulli(key, 0.5, x.shape()), x, 0); });
  const auto f = [&](const Array& x) {
    const Array y = dropout(x, random::key(7));
    return std::pair{sum(y), y};
  };
  const Array x = put(ones({1000}));
  const Profile profile;
  const auto [gradient, kept] = jit(grad(f))(x);
  EXPECT_TRUE(same(gradient, kept));
  EXPECT_GE(places_of(profile, {"threefry"}).size(),
            device.kind() == "cpu" ? 2 : 1);  // A GPU's two may share a launch.
  EXPECT_NEAR(mean(kept).item<float>(), 0.5, 0.1);
}

TEST_P(Checkpoint, ARecomputationIsNeitherMergedNorEarly) {
  const Array w = random({64, 64}, 1) / 8;
  const Array x = random({2048, 64}, 2);
  const auto working_bytes = [&](int blocks) {
    const auto block = checkpoint([&](const Array& h) { return sin(matmul(sin(matmul(sin(matmul(h, w)), w)), w)); });
    const auto f = [&](Array h) {
      for (int i = 0; i < blocks; ++i) h = block(h);
      return sum(h);
    };
    return jit(value_and_grad(f)).memory(x).working_bytes.at("device");
  };
  EXPECT_LE(working_bytes(12) - working_bytes(4), 8 * x.size() * sizeof(float));
}

TEST_P(Checkpoint, AnEffectHappensOnce) {
  const auto f = checkpoint([](const Array& x) {
    debug::print("seen");
    return sin(sin(x));
  });
  ::testing::internal::CaptureStdout();
  block_until_ready(std::pair{grad(f)(1.0), jit(grad(grad(f)))(1.0)});
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "seen\nseen\n");
}

TEST_P(Checkpoint, BadPoliciesAreNamed) {
  ::testing::internal::CaptureStderr();
  checkpoint(tagged_sines, save_only_these_names({"a", "d"}))(1.0);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::MatchesRegex("[^\n]*the policy names \"d\"[^\n]*\n"));
  EXPECT_FAILS(save_and_offload_only_these_names({"a"}, {"a"}), "is among both");
  EXPECT_FAILS(save_from_both_policies(budget(1), dots_saveable), "cannot be combined");
}

TEST(Recomputation, GivesTheBitsOfTheForwardPass) {
  // The product has a second use in the forward pass alone. The gradient compares the sums with their saved maximum.
  const auto f = [](const Array& a, const Array& b, const Array& c) {
    const Array product = a * b;
    const Array sums = product + c;
    const Array top = stop_gradient(checkpoint_name(max(sums, {1, true}), "top"));
    return sum(where(sums == top, c, 0)) + sum(stop_gradient(product));
  };
  const auto both = jit(value_and_grad<2>(checkpoint(f, save_only_these_names({"top"}))));
  const Array slopes =
      both(sample({200, 50}, float32, 1), sample({200, 50}, float32, 2), sample({200, 50}, float32, 3)).second;
  EXPECT_TRUE(same(sum(slopes, {1}), ones({200})));
}

TEST(Recomputation, GivesTheBitsOfAForwardPassThatIsCompiledApart) {
  const auto f = [](const Array& a, const Array& b, const Array& c) {
    return sum(checkpoint_name(max(a * b + c, {1}), "top"));
  };
  const Array slopes = grad<2>(jit(checkpoint(f, save_only_these_names({"top"}))))(
      sample({200, 50}, float32, 1), sample({200, 50}, float32, 2), sample({200, 50}, float32, 3));
  EXPECT_TRUE(same(sum(slopes, {1}), ones({200})));
}

}  // namespace
}  // namespace ramie::testing
