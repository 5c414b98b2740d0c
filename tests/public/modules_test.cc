#include <ramie/ramie.h>

#include <unistd.h>

#include "values.h"

namespace {

using namespace ramie;
using ::testing::ElementsAre;

struct Model {
  nn::Scan<nn::Remat<nn::Linear>> layers;
  nn::State calls{0, "counters"};
  RAMIE_FIELDS(layers, calls);

  Array operator()(const Array& x) {
    calls += 1;
    return layers(x);
  }
};

TEST(Modules, AreTrainedAndSaved) {
  nn::Rng rng(0);
  Model model{{2, [&] { return nn::Linear(1, 1, rng, {.init = nn::initializers::ones, .param_dtype = float32}); }}};
  nn::freeze(model, nn::path("*.bias"));
  const auto optimizer = optim::chain({optim::clip(1), optim::sgd(optim::linear_schedule(0.5, 0, 10))});
  const auto loss = [](Model& own, const Array& x) { return sum(nn::squared_error(own(x), zeros_like(x))); };
  const Model grads = nn::grad(loss)(model, ones({1}));
  model = optim::apply_updates(model, optimizer.update(grads, optimizer.init(model)).first);
  const std::string file = ::testing::TempDir() + "ramie_modules_" + std::to_string(getpid());
  io::save(file, model);
  const NamedArrays saved = io::load_arrays(file);
  std::filesystem::remove(file);
  expect_values(saved.at("layers.weight"), {0.5, 0.5});
  expect_values(saved.at("calls"), {1});
}

// A checkpoint has these names in it.
TEST(Modules, KeepTheirPaths) {
  nn::Rng rng(0);
  EXPECT_THAT(tree::paths(nn::Embedding(2, 2, rng)), ElementsAre("weight"));
  EXPECT_THAT(tree::paths(nn::Conv(1, 1, {3}, rng)), ElementsAre("weight", "bias"));
  EXPECT_THAT(tree::paths(nn::Dropout(0.5, rng)), ElementsAre("rng.key", "rng.count"));
  EXPECT_THAT(tree::paths(nn::Sequential(nn::LayerNorm(2), nn::RMSNorm(2), nn::GroupNorm(2, 1))),
              ElementsAre("layers.0.scale", "layers.0.bias", "layers.1.scale", "layers.2.scale", "layers.2.bias"));
  EXPECT_THAT(tree::paths(nn::BatchNorm(2)), ElementsAre("scale", "bias", "mean", "variance"));
  EXPECT_THAT(tree::paths(nn::MLP({2, 2}, rng)), ElementsAre("layers.0.weight", "layers.0.bias"));
  EXPECT_THAT(tree::paths(nn::LSTM(2, 2, rng)), ElementsAre("input.weight", "input.bias", "recurrent_weight"));
  EXPECT_THAT(tree::paths(nn::GRU(2, 2, rng)),
              ElementsAre("input.weight", "input.bias", "recurrent_weight", "recurrent_bias"));
  EXPECT_THAT(tree::paths(nn::MultiHeadAttention(2, 1, rng, {.linear = {.use_bias = false}})),
              ElementsAre("query.weight", "key.weight", "value.weight", "out.weight"));
}

TEST(Optimizers, KeepTheNamesInTheirState) {
  const auto names = [](const optim::GradientTransformation& optimizer) {
    return tree::paths(optimizer.init(NamedArrays{{"w", ones({})}}));
  };
  EXPECT_THAT(names(optim::sgd(1, {.momentum = 0.9})), ElementsAre("0.trace.w"));
  EXPECT_THAT(names(optim::adam(optim::cosine_decay_schedule(1, 9))),
              ElementsAre("0.count", "0.mu.w", "0.nu.w", "1.count"));
  EXPECT_THAT(names(optim::adamw(1)), ElementsAre("0.count", "0.mu.w", "0.nu.w"));
  EXPECT_THAT(names(optim::lamb(1)), ElementsAre("0.count", "0.mu.w", "0.nu.w"));
  EXPECT_THAT(names(optim::adagrad(1)), ElementsAre("0.sum_of_squares.w"));
  EXPECT_THAT(names(optim::rmsprop(1, {.centered = true}, {.momentum = 0.9})),
              ElementsAre("0.mu.w", "0.nu.w", "2.trace.w"));
  EXPECT_THAT(
      names(optim::multi_steps(optim::apply_if_finite(optim::with_master_weights(optim::trace(0.9)), 1), 2)),
      ElementsAre("inner.inner.inner.trace.w", "inner.inner.master.w", "inner.notfinite_count", "mean.w", "mini_step"));
}

}  // namespace
