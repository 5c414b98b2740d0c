// Trains a controller that balances a pole by gradients through its simulator, and then runs it as a robot would:
// through a handle that works on plain memory, and never allocates.
#include <fmt/format.h>
#include <ramie/ramie.h>

namespace {

using ramie::Array;
namespace nn = ramie::nn;
namespace optim = ramie::optim;

constexpr float kSeconds = 0.02F;
constexpr float kMostForce = 15;

/// The state is the cart's position, the pole's angle from upright, and their rates. The accelerations solve the
/// equations of motion, M a = f.
Array advance(const Array& state, const Array& force) {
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

Array cost_of_a_run(const Controller& controller, const Array& start) {
  const auto step = [&](const Array& state, std::nullopt_t /*none*/) {
    const Array next = advance(state, controller(state));
    return std::pair{next, log1p(square(next[0]) + 4 * square(next[1]) + 0.1 * sum(square(next[ramie::Slice{2}])))};
  };
  return mean(ramie::scan(step, start, std::nullopt, {.length = 150}).second);
}

Controller train() {
  nn::Rng rng(0);
  const optim::GradientTransformation adam = optim::chain({optim::clip_by_global_norm(1.0), optim::adam(0.02)});
  const auto step = ramie::jit([&](const Controller& now, const optim::State& state, const Array& key) {
    const Array starts = ramie::random::uniform(key, {16, 4}, {-0.4, 0.4});
    const auto cost = [&](const Controller& own) {
      return mean(ramie::map([&](const Array& start) { return cost_of_a_run(own, start); }, starts));
    };
    const auto [value, grads] = ramie::value_and_grad(cost)(now);
    const auto [updates, next] = adam.update(grads, state);
    return std::tuple{optim::apply_updates(now, updates), next, value};
  });
  Controller controller(rng);
  optim::State state = adam.init(controller);
  for (int i = 1; i <= 600; ++i) {
    Array cost;
    std::tie(controller, state, cost) = step(controller, state, rng.next());
    if (i % 100 == 0) fmt::print("step {}  cost {:.4f}\n", i, cost.item<float>());
  }
  return controller;
}

}  // namespace

int main() {
  const Array state_type = ramie::placeholder({4}, ramie::float32);
  ramie::Compiled control = ramie::jit(train()).compile(state_type);
  ramie::Compiled world = ramie::jit(advance).compile(state_type, ramie::placeholder({}, ramie::float32));

  std::array<float, 4> state = {-0.3F, 0.35F, 0, 0};
  float force = 0;
  for (int tick = 0; tick < 1000; ++tick) {
    control({state}, {force});
    world({state, force}, {state});
  }
  fmt::print("after 20 s the cart is {:.3f} m from the middle, and the pole {:.3f} rad from upright\n",
             std::abs(state[0]), std::abs(state[1]));
}
