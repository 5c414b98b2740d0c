#include <set>

#include "modules.h"

namespace ramie::testing {
namespace {

using ::testing::ElementsAre;

TEST(Variables, ACallUpdatesStateInPlace) {
  Counter counter;
  EXPECT_TRUE(holds(counter(10), {11}));
  EXPECT_TRUE(holds(counter(10), {12}));
  EXPECT_TRUE(same(counter.count, astype(2, int32)));
}

TEST(Variables, AGradientHasOnlyTheParametersThatAreNotFrozen) {
  Block model = block();
  nn::freeze(model, nn::path("norm.bias"));
  const Block grads = nn::grad(kLoss)(model, batch());
  EXPECT_THAT(tree::paths(grads), ElementsAre("linear.weight", "norm.scale"));
  const Block stepped = tree::map([](auto p, auto g) { return p - g; }, model, grads);
  EXPECT_TRUE(same(stepped.norm.scale, model.norm.scale - grads.norm.scale));
  EXPECT_TRUE(same(stepped.norm.mean, model.norm.mean));
}

TEST(Variables, AChangeThatWouldBeLostIsAnError) {
  Block model = block();
  const auto dropped = [](Block copy, const Array& x) { return sum(copy(x)); };
  EXPECT_FAILS(ramie::jit(dropped)(model, batch()), "changes argument 0.norm.mean but does not return it");
  EXPECT_FAILS(ramie::grad(dropped)(model, batch()), "argument 0.norm.mean");
  EXPECT_FAILS(ramie::grad<1>(dropped)(model, batch()), "argument 0.norm.mean");
  EXPECT_FAILS(ramie::checkpoint(dropped)(model, batch()), "argument 0.norm.mean");
  const auto noisy = [](nn::Dropout copy, const Array& x) { return copy(x); };
  EXPECT_FAILS(ramie::vmap(noisy, {.in_axes = {std::nullopt, 0}})(model.dropout, batch()), "argument 0.rng.count");
  const auto stale = [](const Block& given, const Array& x) { return std::pair{Block(given)(x), given}; };
  EXPECT_FAILS(ramie::jit(stale)(model, batch()), "does not return it");

  EXPECT_FAILS(ramie::jit([&](const Array& x) { return model.dropout(x); })(batch()),
               R"(the stream "dropout" belongs to a module that the function captures)");
  EXPECT_FAILS(ramie::jit([&](const Array& x) { return nn::remat(&Block::operator())(model, x); })(batch()),
               "argument 0.norm.mean belongs");
  EXPECT_FAILS(ramie::jit([&](const Array& x) { return Block(model)(x); })(batch()), "does not return it");
  EXPECT_TRUE(alike(model, block()));
}

TEST(Variables, AChangeMayBeReturnedOrBeLocal) {
  const auto returned = [](Block copy, const Array& x) {
    const Array y = copy(x);
    return std::pair{sum(y), tree::map([](const Array& leaf) { return leaf + 0; }, copy)};
  };
  Block expected = block();
  expected(batch());
  EXPECT_TRUE(alike(ramie::jit(returned)(block(), batch()).second, expected));
  EXPECT_TRUE(alike(ramie::grad(returned)(block(), batch()).second, expected));
  EXPECT_TRUE(close(ramie::jit([](const Array& x) { return block()(x); })(batch()), block()(batch()), 1e-5));
  EXPECT_EQ(eval_shape([](Block copy, const Array& x) { return copy(x); }, block(), batch()).shape(), batch().shape());
}

TEST(Variables, EvalModeIsStaticAndChangesNothing) {
  Block model = block();
  nn::eval(model);
  EXPECT_TRUE(close(ramie::jit([&](const Array& x) { return model(x); })(batch()),
                    batch() + tanh(model.linear(batch())), 1e-4));
  nn::train(model);
  EXPECT_EQ(model.dropout.mode, nn::Mode::train);
}

TEST(Variables, FiltersSplitAndMerge) {
  const auto [statistics, rest] = nn::split(block(), nn::collection("batch_stats") | nn::Role::rng);
  EXPECT_THAT(tree::paths(statistics),
              ElementsAre("norm.mean", "norm.variance", "dropout.rng.key", "dropout.rng.count"));
  EXPECT_THAT(tree::paths(rest), ElementsAre("linear.weight", "norm.scale", "norm.bias"));
  EXPECT_TRUE(alike(nn::merge(statistics, rest), block()));
  EXPECT_THAT(tree::paths(nn::arrays(block(), nn::path("norm") & ~nn::path("*.scale") & nn::Role::param)),
              ElementsAre("norm.bias"));
  Block model = block();
  EXPECT_FAILS(nn::freeze(model, nn::collection("batch_stat")), R"(collection("batch_stat") chooses no variable)");
}

TEST(Variables, SowCollectsOnlyWhenAsked) {
  nn::Rng rng(0);
  nn::Scan<nn::Remat<Block>> blocks(3, [&] { return Block(rng); });
  blocks(batch());
  EXPECT_TRUE(blocks.hidden.empty());
  const auto [y, sown] = nn::collect(blocks, [&] { return blocks(blocks(batch())); });
  EXPECT_EQ(sown.at("hidden").shape(), (Shape{3, 2, 6, 4}));
  EXPECT_TRUE(close(sown.at("hidden")[{0, 0}], nn::BatchNorm(4)(matmul(batch(), blocks.linear.weight[0])), 1e-5));
  EXPECT_TRUE(blocks.hidden.empty());
}

TEST(Streams, NoTwoModulesOrCallsDrawTheSameKeys) {
  nn::Rng rng(0);
  std::map<std::string, std::map<std::string, nn::Dropout>> parts;
  parts["ab"]["c"] = nn::Dropout(0.5, rng);
  parts["a"]["bc"] = nn::Dropout(0.5, rng);
  std::set<std::vector<std::uint32_t>> keys;
  for (int round = 0; round < 4; ++round) {
    if (round == 2) nn::reseed(parts, 0);
    nn::for_each<nn::Rng>(
        parts, [&](nn::Rng& each) { keys.insert(random::key_data(each.next()).to_vector<std::uint32_t>()); });
  }
  EXPECT_EQ(keys.size(), 8);
}

TEST(Streams, CopiesThatWouldDrawAlikeAreAnError) {
  nn::Sequential twins(block(), block());
  EXPECT_FAILS(nn::jit(twins)(batch()), "0.layers.0.dropout.rng.key and 0.layers.1.dropout.rng.key are one key");
  EXPECT_FAILS(nn::stack(std::vector(2, block())), "one key at dropout.rng.key");
  nn::reseed(twins, 1);
  auto lifted = nn::jit(twins);
  EXPECT_EQ(lifted(batch()).shape(), batch().shape());
}

TEST(Modules, AWeightUsedTwiceHasOneSummedGradient) {
  nn::Rng rng(0);
  nn::Embedding table(5, 3, rng);
  const auto loss = [](const nn::Embedding& t) { return sum(square(t.attend(t(array({1, 4}))))); };
  const auto untied = [](const Array& a, const Array& b) {
    return sum(square(matmul(a[array({1, 4})], transpose(b))));
  };
  const auto [first, second] = ramie::grad<0, 1>(untied)(table.weight, table.weight);
  EXPECT_TRUE(close(ramie::grad(loss)(table).weight, first + second, 1e-6));
}

TEST(Modules, TheShapesOfAnInitialiserAllocateNothing) {
  const Profile profile;
  const auto model = eval_shape([] {
    nn::Rng rng(0);
    return std::pair{nn::Linear(1 << 20, 1 << 20, rng), nn::LSTM(1 << 15, 1 << 15, rng)};
  });
  EXPECT_EQ(profile.peak_bytes().at("device"), 0);
  EXPECT_THAT(nn::summary(model), ContainsRegex("0.weight +params +f32.1048576,1048576. +1,099,511,627,776 "));
}

TEST(Variables, AWrittenParamKeepsItsType) {
  nn::Rng rng(0);
  nn::Linear layer(2, 3, rng);
  EXPECT_FAILS(layer.weight = ones({3, 2}), "is f32[2,3], but the value is f32[3,2]");
  EXPECT_FAILS(layer.bias = ones({3}, float64), "is f32[3], but the value is f64[3]");
  layer.bias = nn::Param(ones({3}, float64));
  EXPECT_EQ(layer.bias.dtype(), float64);
}

TEST(Variables, NoTwoModulesOfAStackHaveOneKey) {
  EXPECT_FAILS(nn::stack(std::vector{block(0), block(1), block(1)}), "have one key at dropout.rng.key");
}

}  // namespace
}  // namespace ramie::testing
