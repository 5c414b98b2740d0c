#include <ramie/nn.h>
#include <ramie/optim.h>

#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

Array error_of(const nn::MLP& model, const Array& x) { return mean(square(model(x) - sin(x))); }
Array shared_error(const nn::MLP& model, const Array& x) { return pmean(error_of(model, x), "i"); }

Array error_with_gathered_weights(const nn::MLP& model, const Array& x) {
  return shared_error(tree::map([](const Array& w) { return all_gather(w, "i", {.tiled = true}); }, model), x);
}

nn::MLP new_model() {
  nn::Rng rng(0);
  return nn::MLP({16, 128, 128, 16}, rng, {.activation = nn::gelu});
}

struct Training {
  Inputs losses;
  int64_t held_bytes;  ///< What this process keeps between steps.
};

template <class Loss>
Training train(const Loss& loss, const std::function<nn::MLP()>& make = new_model) {
  const auto optimizer = optim::chain({optim::clip_by_global_norm(0.5), optim::adam(1e-2)});
  const auto step = jit([&](const nn::MLP& model, const optim::State& before, const Array& x) {
    const auto [value, grads] = ramie::value_and_grad(loss)(model, x);
    const auto [updates, after] = optimizer.update(grads, before);
    return std::tuple{optim::apply_updates(model, updates), after, value};
  });
  nn::MLP model = make();
  optim::State state = optimizer.init(model);
  Training training{};
  for (unsigned i = 0; i < 20; ++i)
    std::tie(model, state, training.losses.emplace_back()) =
        step(std::move(model), std::move(state), sample({32, 16}, float32, i));
  for (const Array& x : tree::leaves(std::pair{model, state})) {
    for (const Shard& shard : addressable_shards(x)) training.held_bytes += 4 * shard.data.size();
  }
  return training;
}

TEST(Training, DataParallelStepsHaveTheLossesOfOneDevice) {
  const Training alone = train(error_of);
  EXPECT_LT(alone.losses.back().item<float>(), 0.5 * alone.losses[0].item<float>());
  EXPECT_TRUE(close(train(ramie::shard_map(shared_error, {line(), {P(), P("i")}, P()})).losses, alone.losses, 1e-5));
}

TEST(Training, WithFullyShardedParametersAProcessHoldsItsShare) {
  const Training alone = train(error_of);
  const auto make = jit([] { return device_put(new_model(), NamedSharding{line(), P("i")}); });
  const Training sharded = train(ramie::shard_map(error_with_gathered_weights, {line(), P("i"), P()}), make);
  EXPECT_TRUE(close(sharded.losses, alone.losses, 1e-5));
  EXPECT_NEAR(static_cast<double>(sharded.held_bytes) / alone.held_bytes, 1.0 / process_count(), 0.001);

  const Profile profile;  // Not even for a moment is there more.
  const nn::MLP model = make();
  const optim::State state = optim::adam(1e-2).init(model);
  EXPECT_LT(profile.peak_bytes()["device"], 1.15 * alone.held_bytes / process_count());
}

TEST(LiftedShardMap, BatchStatisticsAreThoseOfTheWholeBatch) {
  const Array x = sample({8, 3}, float32, 1);
  const nn::ShardMapOptions options{.mesh = line(), .in_specs = P("i"), .out_specs = P("i")};
  nn::BatchNorm plain(3);
  auto sharded = nn::shard_map(nn::BatchNorm(3, {.axis_name = "i"}), options);
  EXPECT_TRUE(close(sharded(x), plain(x), 1e-5));
  EXPECT_TRUE(close(tree::leaves(sharded), tree::leaves(plain), 1e-5));
  EXPECT_FAILS(nn::shard_map(plain, options)(x), "argument 0.mean is given a value that may vary along i");
}

TEST(LiftedShardMap, DevicesWithOtherDataDrawOtherKeys) {
  nn::Rng rng(0);
  auto dropout =
      nn::shard_map(nn::Dropout(0.5, rng), {.mesh = square_mesh(), .in_specs = P("x"), .out_specs = P("x", "y")});
  const Array masks = dropout(ones({2, 64})).reshape({2, 2, 64});
  EXPECT_TRUE(same(masks[{0, 0}], masks[{0, 1}]));
  EXPECT_FALSE(same(masks[{0, 0}], masks[{1, 0}]));
  EXPECT_FALSE(same(dropout(ones({2, 64})).reshape({2, 2, 64}), masks));
}

TEST(LiftedShardMap, VariablesAreSplitByFilterAndItIsLiftedInTurn) {
  nn::Rng rng(0);
  const nn::Linear layer(3, 8, rng);
  const Array x = sample({5, 3}, float32, 1);
  const auto loss = [](const nn::Linear& own, const Array& rows) { return psum(sum(square(own(rows))), "i"); };
  const nn::ShardMapOptions columns{line(), {{nn::path("weight"), P(std::nullopt, "i")}, {nn::Role::param, P("i")}}};
  const nn::Linear gradient = nn::grad(nn::shard_map(loss, columns))(layer, x);
  EXPECT_TRUE(close(tree::leaves(gradient),
                    tree::leaves(grad([&](const nn::Linear& all) { return sum(square(all(x))); })(layer)), 1e-5));
  EXPECT_EQ(spec_of(gradient.weight), P(std::nullopt, "i"));
}

}  // namespace
}  // namespace ramie::testing
