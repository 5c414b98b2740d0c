#include "modules.h"

namespace ramie::testing {
namespace {

TEST(Scan, StacksDistinctLayersAndEqualsTheLoop) {
  nn::Rng rng(0);
  const nn::Scan<nn::Linear> layers(5, [&] { return nn::Linear(8, 8, rng); });
  EXPECT_EQ(layers.weight.shape(), (Shape{5, 8, 8}));
  EXPECT_FALSE(close(layers.weight[0], layers.weight[1], 0.1));
  Array x = sample({8}, float32, 1);
  const Array scanned = layers(x);
  for (int i = 0; i < 5; ++i) x = matmul(x, layers.weight[i]) + layers.bias[i];
  EXPECT_TRUE(close(scanned, x, 1e-5));
}

TEST(Scan, OfRematIsTheLoopInOneTrace) {
  int seed = 0;
  nn::Scan<nn::Remat<Block>> scanned(3, [&] { return block(seed++); });
  std::vector<Block> loop = {block(0), block(1), block(2)};
  const Array x = sample({5, 4}, float32, 2);
  calls = 0;
  const auto grads = nn::grad(kLoss)(scanned, x);
  EXPECT_EQ(calls, 1);
  const auto loop_loss = [](std::vector<Block>& blocks, Array h) {
    for (Block& each : blocks) h = each(h);
    return sum(square(h));
  };
  EXPECT_TRUE(alike(grads, nn::stack(nn::grad(loop_loss)(loop, x))));
  EXPECT_TRUE(alike(scanned, nn::stack(loop)));
}

TEST(Scan, SharesAndCarries) {
  const auto step = [](Block& own, const Array& carry, const Array& x) {
    return std::pair{own(carry + x), sum(carry)};
  };
  const Array xs = sample({3, 6, 4}, float32, 2);
  Block scanned = block();
  const nn::ScanOptions over_time{
      .shared = nn::Role::param, .split = nn::Role::rng, .carried = nn::Role::state, .in_axes = 0};
  const auto [last, ys] = nn::scan(step, over_time)(scanned, batch(), xs);
  Block plain = block();
  Array carry = batch();
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(close(ys[i], sum(carry), 1e-5));
    carry = plain(carry + xs[i]);
  }
  EXPECT_TRUE(close(last, carry, 1e-5));
  EXPECT_TRUE(alike(scanned, plain));
  EXPECT_FAILS(nn::scan(step, {.shared = nn::everything(), .in_axes = 0})(scanned, batch(), xs),
               "argument 0.norm.mean is shared, but is given a value that differs for each step");
}

TEST(Scan, ASharedStreamGivesEachStepOneMask) {
  auto dropout = nn::scan(block().dropout, {.shared = nn::Role::rng, .length = 3});
  EXPECT_TRUE(same(dropout(ones({64})), 4 * block().dropout(ones({64}))));
  EXPECT_TRUE(holds(dropout.rng.count, {1}));
}

TEST(Vmap, StacksAnEnsemble) {
  int seed = 0;
  nn::Vmap<Block> ensemble(2, [&] { return block(seed++); }, {.in_axes = std::nullopt});
  std::vector<Block> each = {block(0), block(1)};
  EXPECT_TRUE(close(ensemble(batch()), stack({each[0](batch()), each[1](batch())}), 1e-5));
  EXPECT_TRUE(alike(ensemble, nn::stack(each)));
}

TEST(Vmap, SplitsOrSharesAStream) {
  auto split = nn::vmap(block().dropout, {.split = nn::Role::rng});
  const Array masks = split(ones({2, 64}));
  EXPECT_FALSE(same(masks[0], masks[1]));
  EXPECT_FALSE(same(split(ones({2, 64})), masks));
  auto sharing = nn::vmap(block().dropout, {.shared = nn::Role::rng});
  const Array shared = sharing(ones({2, 64}));
  EXPECT_TRUE(same(shared[0], shared[1]));
}

TEST(Vmap, RefusesAValueForEachElementInASharedCollection) {
  EXPECT_FAILS(nn::vmap(block(), {.shared = nn::everything()})(ones({2, 6, 4})),
               "argument 0.norm.mean is shared, but is given a value that differs for each element");
  auto counter = nn::vmap(Counter(), {.shared = nn::Role::state});
  EXPECT_TRUE(holds(counter(array({1, 2})), {2, 3}));
  EXPECT_TRUE(holds(counter.count, {1}));
}

}  // namespace
}  // namespace ramie::testing
