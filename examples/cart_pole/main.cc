// Trains a controller that balances a pole by gradients through its simulator, and then runs it as a robot would:
// through a handle that works on plain memory, and never allocates.
#include <fmt/format.h>

#include "training.h"

namespace {

using namespace cart_pole;

Controller train() {
  nn::Rng rng(0);
  const auto step = ramie::jit(training_step);
  Controller controller(rng);
  optim::State state = optimizer().init(controller);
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
