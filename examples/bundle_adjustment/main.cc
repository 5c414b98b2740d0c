// Adjusts a bundle, from a BAL file if one is given, and draws its points from above in bundle_adjustment.svg.
#include "../plot.h"
#include "scene.h"

int main(int argc, char** argv) try {
  using namespace ramie;
  const Scene scene = argc > 1 ? read_bal(argv[1]) : ring(20, 400);
  const auto report = [](const solvers::Iteration& iteration) { fmt::print("{}\n", to_string(iteration)); };
  const solvers::Solution solution =
      solvers::least_squares(problem_of(scene), {.cost_tolerance = 1e-6, .report = report});
  fmt::print("the error is {:.2f} pixels\n",
             std::sqrt(solution.cost.item<double>() / static_cast<double>(scene.observations.size())));

  Plot plot("bundle_adjustment.svg", 2);
  for (const auto& [title, points] : {std::pair{"the first guess", scene.points}, {"adjusted", solution.blocks[1]}}) {
    const Array some = points[Slice{.step = 1 + points.shape(0) / 2000}];
    const Array centred = some - quantile(some, 0.5, {0});
    const Array places = clip(centred / (8 * quantile(abs(centred), 0.5)) + 0.5, 0, 1);
    plot.panel(title);
    plot.dots(places[{Slice{}, 0}], places[{Slice{}, 2}], "steelblue");
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
