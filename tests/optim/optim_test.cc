// The Python tests compare each transformation with Optax's. These are of the C++ interface.
#include <ramie/nn.h>
#include <ramie/optim.h>

#include "support/compare.h"

namespace ramie::testing {
namespace {

/// Where 1 is after two steps with the gradients 2 and -1.
Array after_two_steps(const optim::GradientTransformation& optimizer) {
  Array w = ones({1});
  optim::State state = optimizer.init(w);
  for (const double g : {2, -1}) {
    Array update;
    std::tie(update, state) = optimizer.update(full({1}, g), state, w);
    w = optim::apply_updates(w, update);
  }
  return w;
}

TEST(Optim, EachOptimiserTakesItsStep) {
  const double adam = (0.08 / 0.19) / std::sqrt(0.004996 / 0.001999);
  EXPECT_TRUE(holds(after_two_steps(optim::sgd(0.1, {.momentum = 0.9})), {1 - 0.2 - 0.08}));
  EXPECT_TRUE(holds(after_two_steps(optim::adam(0.1)), {0.9 - 0.1 * adam}));
  EXPECT_TRUE(holds(after_two_steps(optim::adamw(0.1, {.weight_decay = 0.5})), {0.85 - 0.1 * (adam + 0.425)}));
  EXPECT_TRUE(holds(after_two_steps(optim::lamb(0.1)), {0.81}));
  EXPECT_TRUE(holds(after_two_steps(optim::adagrad(0.1)), {1 - 0.2 / std::sqrt(4.1) + 0.1 / std::sqrt(5.1)}));
  EXPECT_TRUE(holds(after_two_steps(optim::rmsprop(0.1)), {1 - 0.2 / std::sqrt(0.4) + 0.1 / std::sqrt(0.46)}));
  EXPECT_TRUE(holds(after_two_steps(optim::chain({optim::clip(1.5), optim::sgd(optim::linear_schedule(1.0, 0.0, 4))})),
                    {0.25}));
  EXPECT_TRUE(holds(after_two_steps(optim::multi_steps(optim::sgd(1.0), 2)), {0.5}));
}

TEST(Optim, ANewRateIsNoNewTrace) {
  const auto step = ramie::jit([](const Array& g, const Array& rate) { return optim::sgd(rate).update(g, {}).first; });
  const Profile profile;
  EXPECT_TRUE(holds(stack({step(ones({}), 0.5), step(ones({}), 0.25)}), {-0.5, -0.25}));
  EXPECT_EQ(profile.traces(), 1);
}

TEST(Optim, MasksAndFreezingChooseWhatMoves) {
  nn::BatchNorm model(2);
  const nn::BatchNorm grads = tree::map(ones_like, nn::split(model, nn::Role::param).first);
  const auto optimizer =
      optim::chain({optim::masked(optim::scale(3), nn::path("bias")), optim::sgd(1, {.momentum = 0})});
  const nn::BatchNorm updates = optimizer.update(grads, optimizer.init(model)).first;
  EXPECT_TRUE(holds(stack(tree::leaves(optim::apply_updates(model, updates))), {0, 0, -3, -3, 0, 0, 1, 1}));
  nn::freeze(model, nn::path("scale"));
  EXPECT_TRUE(holds(optim::apply_updates(model, updates).scale, {1, 1}));
  EXPECT_FAILS(optimizer.update(grads, optimizer.init(model)), "the state has no trace.scale");
  EXPECT_FAILS(optim::adamw(1, {.mask = nn::path("*.wieght")}).init(model), "chooses none");
  EXPECT_FAILS(optim::adamw(1).update(ones({}), optim::adamw(1).init(ones({}))), "needs the parameters");
}

TEST(Optim, MasterWeightsKeepStepsThatAHalfTypeWouldLose) {
  const auto optimizer = optim::with_master_weights(optim::sgd(1e-3));
  Array w = ones({}, bfloat16);
  optim::State state = optimizer.init(w);
  for (int i = 0; i < 250; ++i) {
    Array update;
    std::tie(update, state) = optimizer.update(ones({}, bfloat16), state, w);
    w = optim::apply_updates(w, update);
  }
  EXPECT_TRUE(same(w, full({}, 0.75, bfloat16)));
}

}  // namespace
}  // namespace ramie::testing
