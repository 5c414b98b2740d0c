#include "bundle_adjustment/scene.h"
#include "pose_graph/graph.h"
#include "support/compare.h"

namespace ramie::testing {
namespace {

std::string complaint(const auto& parse, std::string_view text) {
  return message_of<std::runtime_error>([&] { parse(text, "f"); });
}

TEST(G2o, APlanarGraphOfEdgesAloneIsPlacedAndSolved) {
  const PoseGraph graph = parse_g2o(
      "\xEF\xBB\xBF# A line.\r\nEDGE_SE2 5 7 1 0 0 1 0 0 1 0 1\r\n\r\nEDGE_SE2 7 9 1 0 0 1 0 0 1 0 1\r\n"
      "EDGE_SE2 5 9 2.3 0 0 1 0 0 1 0 1",
      "f");
  EXPECT_TRUE(holds(graph.poses[{Slice{}, 0}], {0, 1, 2}));
  EXPECT_TRUE(holds(solvers::least_squares(problem_of(graph)).blocks[0][{Slice{}, 0}], {0, 1.1, 2.2}));
}

TEST(G2o, ABrokenFileIsAnErrorWithItsLine) {
  EXPECT_EQ(complaint(parse_g2o, "VERTEX_SE2 0 0 0 0\nVERTEX_SE2 1 0 0\n"), "f:2: an angle is missing");
  EXPECT_EQ(complaint(parse_g2o, "VERTEX_SE2 0 0 0 0\n\nEDGE_SE2 0 1"), "f:3: there is no vertex 1");
  EXPECT_EQ(complaint(parse_g2o, "VERTEX_SE2 0 0,5 0 0"), "f:1: \"0,5\" is not a coordinate");
  EXPECT_EQ(complaint(parse_g2o, "EDGE_SE2 0 1 1 0 0 1 0 0 -1 0 1"),
            "f:1: the information is not positive semidefinite");
}

TEST(Bal, ItIsReadWholeOrIsAnErrorWithItsLine) {
  const std::string text = "1 1 1\n0 0 -3.5e+01 2\n0\n0\n0\n0\n0\n-5\n400\n0\n0\n1\n2\n";
  EXPECT_EQ(parse_bal(text + "3\n", "f").observations[0].u, -35);
  EXPECT_EQ(complaint(parse_bal, text), "f:13: a point's coordinate is missing");
  EXPECT_EQ(complaint(parse_bal, text + "3\n4"), "f:15: there is more than the first line counts");
  EXPECT_EQ(complaint(parse_bal, "1 1 1\n1 0 0 0"), "f:2: 1 is not a camera in this file");
}

TEST(CeresFunctors, HaveTheJacobianOfDifferencesAtAZeroRotationToo) {
  const Reprojection functor{3, 4};
  const auto jacobian = jit(jacrev(ceres_function<2, 9, 3>(functor)));
  for (const double angle : {0.0, 0.7}) {
    const std::vector<double> camera = {angle, -angle, 0, 0.1, 0.2, -5, 2, 0.01, 0.001}, point = {1, 2, 0.5};
    std::vector<double> expected(18);
    for (int i = 0; i < 9; ++i) {
      for (const double step : {1e-5, -1e-5}) {
        std::vector<double> moved = camera, residuals(2);
        moved[i] += step;
        functor(moved.data(), point.data(), residuals.data());
        expected[i] += residuals[0] / (2 * step), expected[9 + i] += residuals[1] / (2 * step);
      }
    }
    EXPECT_TRUE(holds(jacobian(array(camera), array(point)), expected, 1e-8));
  }
}

struct Weighted {
  double target, weight;
  bool squares = false;

  template <class T>
  bool operator()(const T* x, T* residual) const {
    residual[0] = std::sqrt(weight) * ((squares ? x[0] * x[0] : x[0]) - target);
    return x[0] > T(-100);
  }
};

TEST(CeresFunctors, MayDifferInTheirNumbersButNotInTheirSteps) {
  std::vector<Weighted> functors = {{1, 1}, {5, 3}};
  const auto solve = [&](double start) {
    return solvers::least_squares({{{array({start})}}, {ceres_residuals<1, 1>(functors, {{0}})}});
  };
  EXPECT_TRUE(holds(solve(0).blocks[0], {4}));
  EXPECT_FAILS(solve(-200), "residual 0 of residuals 0 (on block 0 of unknowns 0) is not finite");
  functors[1].squares = true;
  EXPECT_FAILS(solve(0), "functor 1 takes other steps");
}

}  // namespace
}  // namespace ramie::testing
