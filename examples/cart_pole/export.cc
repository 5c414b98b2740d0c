// Exports the controller's training for train.c, which sees the weights and the optimiser's state as one vector.
#include "training.h"

int main(int argc, char** argv) {
  using namespace cart_pole;
  nn::Rng rng(0);
  const Controller controller(rng);
  const auto [first, unravel] = ramie::ravel_pytree(std::pair{controller, optimizer().init(controller)});
  const auto step = [&](const Array& state, const Array& seed) {
    const auto [now, moments] = unravel(state);
    const auto [next, later, cost] = training_step(now, moments, ramie::random::key(seed));
    return ramie::NamedArrays{{"state", ramie::ravel_pytree(std::pair{next, later}).first}, {"cost", cost}};
  };
  ramie::Library({.name = "controller", .target = argc > 1 ? argv[1] : ""})
      .add("controller_start", [&] { return first; })
      .add("controller_step", step, first, Array(0))
      .save();
}
