#include <fstream>

#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

constexpr int64_t kElements = 1 << 18;
constexpr double kBlock = 4 * kElements;

/// The formulas of docs/meshes.md: what each of n devices sends, in blocks.
struct Cost {
  Array (*f)(const Array&);
  double (*blocks)(double n);
};
const Cost kCosts[] = {
    {[](const Array& x) { return psum(x, "i"); }, [](double n) { return 2 * (n - 1) / n; }},
    {[](const Array& x) { return all_gather(x, "i", {.tiled = true}); }, [](double n) { return n - 1; }},
    {[](const Array& x) { return psum_scatter(x, "i", {.tiled = true}); }, [](double n) { return (n - 1) / n; }},
    {[](const Array& x) { return all_to_all(x, "i", {.tiled = true}); }, [](double n) { return (n - 1) / n; }},
    {[](const Array& x) { return ppermute(x, "i", {{0, 1}, {1, 0}}); }, [](double n) { return 2 / n; }},
};

double bytes_on_loopback() {
  distributed::barrier();
  std::ifstream counters("/proc/net/dev");
  std::string word;
  while (counters >> word && word != "lo:") continue;
  double bytes = 0;
  counters >> bytes;
  distributed::barrier();
  return bytes;
}

TEST(Communication, TheBytesWithinAProcessFollowTheFormulas) {
  for (int64_t n = 2; n <= std::ssize(local_devices()); n *= 2) {
    std::vector<Device> some = local_devices();
    some.erase(some.begin() + n, some.end());
    for (const Cost& cost : kCosts) {
      const Array x = ones({n * kElements});
      const Profile profile;
      shard_map(cost.f, {Mesh({n}, "i", some), P("i"), P("i")})(x);
      EXPECT_EQ(bytes_moved(profile), n * cost.blocks(n) * kBlock) << &cost - kCosts;
    }
  }
}

TEST(Communication, TheBytesOnTheWireFollowTheFormulas) {
  const char* network = std::getenv("RAMIE_OWN_NETWORK");
  if (!network || network != std::string("tcp")) GTEST_SKIP() << "it needs TCP on a network that nothing else uses";
  const int64_t n = process_count();
  for (const Cost& cost : kCosts) {
    double least = HUGE_VAL;  // On a busy machine TCP sends some segments twice.
    for (int turn = 0; turn < 4; ++turn) {
      const double before = bytes_on_loopback();
      shard_map(cost.f, {make_mesh({n}, "i"), P("i"), P("i")})(ones({n * kElements}));
      least = std::min(least, bytes_on_loopback() - before);
    }
    EXPECT_NEAR(least / (n * cost.blocks(n) * kBlock), 1, 0.02) << &cost - kCosts;
  }
}

TEST(Communication, OnlyTheRealRowsOfARaggedExchangeTravel) {
  const auto f = [](const Array& x) {
    return ragged_all_to_all(x, x, {arange(4), ones({4}, int32), full({4}, axis_index("i")), ones({4}, int32)}, "i");
  };
  const Array x = ones({4 * kElements});
  const Profile profile;
  on_line(f)(x);
  EXPECT_LT(bytes_moved(profile), 400);
}

TEST(Communication, ASharedWeightIsSummedOnceAndBeforeItIsRepeated) {
  const auto layer = jit([](const Array& x, const Array& bias) { return tanh(x + bias); });
  const auto loss = [&](const Array& bias, const Array& x) {
    const auto step = [&](const Array& h, const Array& /*count*/) {
      return std::pair{layer(layer(h, bias), bias), h[0]};
    };
    return sum(scan(step, x, arange(5)).first)[newaxis];
  };
  const auto sharded = shard_map(loss, {line(), {P(), P("i")}, P("i")});
  const Array x = sample({256, 8}, float32, 1);
  const auto gradient_of = [&](const auto& f) {
    return jit(grad([&](const Array& bias) { return sum(f(bias, x)); }))(counting({8}) / 8);
  };
  const Array expected = gradient_of(loss);
  const Profile profile;
  EXPECT_TRUE(close(gradient_of(sharded), expected, 1e-4));
  EXPECT_EQ(count_of(profile, "all_reduce"), 1);
  EXPECT_LE(bytes_moved(profile), 6 * 8 * 4);
}

TEST(Communication, SmallSumsShareBucketsThatOverlapWithTheBackwardPass) {
  Inputs weights;
  for (unsigned layer = 0; layer < 48; ++layer) weights.push_back(sample({128, 128}, float32, layer, -0.15, 0.15));
  const auto loss = [](const Inputs& all, Array x) {
    for (const Array& w : all) x = tanh(matmul(x, w));
    return sum(x);
  };
  const auto summed = [&](const Inputs& all, const Array& x) { return pmean(grad(loss)(all, x), "i"); };
  const Array x = sample({4, 2, 128}, float32, 1);
  const Inputs expected = grad([&](const Inputs& all) { return loss(all, x) / 4; })(weights);
  const Profile profile;
  const Inputs gradients = pmap(summed, {"i", {std::nullopt, 0}})(weights, x);
  EXPECT_EQ(count_of(profile, "all_reduce"), 3);
  EXPECT_GE(std::ranges::count(profile.launches(), 2, &Launch::queue_id), process_count() > 1 ? 4 : 0);
  EXPECT_TRUE(close(tree::map([](const Array& g) { return g[3]; }, gradients), expected, 1e-4));
}

}  // namespace
}  // namespace ramie::testing
