// Optimises a pose graph, from a g2o file if one is given, and draws it from above in pose_graph.svg.
#include "../plot.h"
#include "../words.h"
#include "graph.h"

int main(int argc, char** argv) try {
  using namespace ramie;
  const PoseGraph graph = argc > 1 ? parse_g2o(contents_of(argv[1]), argv[1]) : spiral(800, 80);
  const auto report = [](const solvers::Iteration& iteration) { fmt::print("{}\n", to_string(iteration)); };
  const solvers::Solution solution = solvers::least_squares(problem_of(graph), {.report = report});
  // With the right noise, twice the cost is about the count of degrees of freedom.
  fmt::print(
      "chi squared is {:.2f} for each degree of freedom\n",
      2 * solution.cost.item<double>() / static_cast<double>(6 * (graph.from.size() - graph.poses.shape(0) + 1)));

  Plot plot("pose_graph.svg", 2);
  for (const auto& [title, poses] : {std::pair{"at the start", graph.poses}, {"optimised", solution.blocks[0]}}) {
    const Array plane = poses[{Slice{}, Slice{0, 2}}] - min(poses[{Slice{}, Slice{0, 2}}], {0});
    plot.panel(title, max(plane).item<double>(), max(plane).item<double>());
    plot.line(plane[{Slice{}, 0}], plane[{Slice{}, 1}], "steelblue");
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
