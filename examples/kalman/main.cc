// Finds how noisy a system and its sensor are, by the gradient of a Kalman filter's likelihood.
#include <fmt/format.h>
#include <ramie/optim.h>

#include "filter.h"

int main() {
  using ramie::Array;
  namespace optim = ramie::optim;
  const Array observations = kalman::simulate(kalman::tracking(0.2, 1.5), ramie::random::key(0), 5000);
  const auto surprise = [&](const Array& logs) {
    return -kalman::log_likelihood(kalman::tracking(exp(logs[0]), exp(logs[1])), observations);
  };
  const optim::GradientTransformation adam = optim::adam(0.05);
  const auto step = ramie::jit([&](const Array& logs, const optim::State& state) {
    const auto [updates, next] = adam.update(ramie::grad(surprise)(logs), state);
    return std::pair{optim::apply_updates(logs, updates), next};
  });

  Array logs = ramie::zeros({2});
  optim::State state = adam.init(logs);
  for (int i = 0; i < 300; ++i) std::tie(logs, state) = step(logs, state);
  fmt::print("the motion's noise is {:.2f} and the sensor's {:.2f}; in truth 0.2 and 1.5\n", exp(logs[0]).item<float>(),
             exp(logs[1]).item<float>());
}
