// Fits Lotka and Volterra's equations to noisy counts of prey and predators, by the gradient through an adaptive
// solver.
#include <fmt/ranges.h>
#include <ramie/ramie.h>

#include "../plot.h"

namespace {

using ramie::Array;
namespace solvers = ramie::solvers;

/// The unknowns are logarithms: of four rates, and of the two populations at the start.
Array populations(const Array& unknowns, const Array& times) {
  const Array p = exp(unknowns);
  const auto slope = [&](const Array& y, const Array& /*t*/) {
    return y * ramie::stack({p[0] - p[1] * y[1], p[2] * y[0] - p[3]});
  };
  return solvers::odeint(slope, p[ramie::Slice{4}], times, {.max_steps = 1000});
}

}  // namespace

int main(int argc, char** argv) {
  ramie::config::update("enable_x64", true);
  const Array truth = ramie::array({1.1, 0.4, 0.1, 0.4, 10.0, 2.0}), times = ramie::linspace(0, 24, 49);
  const Array noise = 0.1 * ramie::random::normal(ramie::random::key(0), {times.size(), 2});
  const Array counts = populations(log(truth), times) * exp(noise);

  const auto fit = ramie::jit([&](const Array& guess) {
    const auto misfit = [&](const Array& unknowns) { return mean(square(log(populations(unknowns, times) / counts))); };
    return solvers::minimize(misfit, guess);
  });
  const Array guess = log(ramie::array({0.8, 0.3, 0.15, 0.6, 8.0, 3.0}));
  const solvers::Minimum found = fit(guess);
  fmt::print("after {} steps the rates are {:.2f}, and the largest error is {:.1f}%\n", found.steps.item<int>(),
             fmt::join(exp(found.x)[ramie::Slice{0, 4}].to_vector<double>(), " "),
             100 * max(abs(exp(found.x) / truth - 1)).item<double>());

  Plot plot(argc > 1 ? argv[1] : "predators.svg", 2);
  const Array finely = ramie::linspace(0, 24, 200);
  for (const auto& [title, unknowns] : {std::pair{"Prey and predators: the guess", guess}, {"The fit", found.x}}) {
    plot.panel(title, 24, 14);
    const Array curves = transpose(populations(unknowns, finely));
    for (const auto& [species, colour] : {std::pair{0, "steelblue"}, {1, "firebrick"}}) {
      plot.line(finely, curves[species], colour);
      plot.dots(times, transpose(counts)[species], colour);
    }
  }
}
