#pragma once

#include <ramie/ramie.h>

namespace cart_pole {

using ramie::Array;
namespace nn = ramie::nn;
namespace optim = ramie::optim;

inline constexpr float kSeconds = 0.02F;
inline constexpr float kMostForce = 15;

/// The state is the cart's position, the pole's angle from upright, and their rates. The accelerations solve the
/// equations of motion, M a = f.
inline Array advance(const Array& state, const Array& force) {
  constexpr double kCart = 1;
  constexpr double kPole = 0.1;
  constexpr double kLength = 0.5;
  constexpr double kGravity = 9.81;
  const Array angle = state[1];
  const Array coupling = kPole * kLength * cos(angle);
  const Array mass = ramie::stack({kCart + kPole, coupling, coupling, kPole * kLength * kLength}).reshape({2, 2});
  const Array forces =
      ramie::stack({force + kPole * kLength * square(state[3]) * sin(angle), kPole * kGravity * kLength * sin(angle)});
  const Array rates = state[ramie::Slice{2}] + kSeconds * ramie::linalg::solve(mass, forces);
  return ramie::concatenate({state[ramie::Slice{0, 2}] + kSeconds * rates, rates});
}

struct Controller {
  explicit Controller(nn::Rng& rng) : hidden(4, 16, rng), out(16, 1, rng, {.init = nn::initializers::zeros}) {}
  Controller() = default;

  Array operator()(const Array& state) const { return kMostForce * tanh(out(tanh(hidden(state)))[0]); }

  nn::Linear hidden, out;
  RAMIE_FIELDS(hidden, out);
};

inline Array cost_of_a_run(const Controller& controller, const Array& start) {
  const auto step = [&](const Array& state, std::nullopt_t /*none*/) {
    const Array next = advance(state, controller(state));
    return std::pair{next, log1p(square(next[0]) + 4 * square(next[1]) + 0.1 * sum(square(next[ramie::Slice{2}])))};
  };
  return mean(ramie::scan(step, start, std::nullopt, {.length = 150}).second);
}

inline optim::GradientTransformation optimizer() {
  return optim::chain({optim::clip_by_global_norm(1.0), optim::adam(0.02)});
}

inline std::tuple<Controller, optim::State, Array> training_step(const Controller& now, const optim::State& state,
                                                                 const Array& key) {
  const Array starts = ramie::random::uniform(key, {16, 4}, {-0.4, 0.4});
  const auto cost = [&](const Controller& own) {
    return mean(ramie::map([&](const Array& start) { return cost_of_a_run(own, start); }, starts));
  };
  const auto [value, grads] = ramie::value_and_grad(cost)(now);
  const auto [updates, next] = optimizer().update(grads, state);
  return {optim::apply_updates(now, updates), next, value};
}

}  // namespace cart_pole
