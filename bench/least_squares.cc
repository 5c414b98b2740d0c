// Jacobians and whole solves against Ceres, on one thread. A BAL or g2o file may be given in place of generated data.
#include <ceres/ceres.h>
#include <fmt/format.h>

#include <chrono>

#include "bundle_adjustment/scene.h"
#include "pose_graph/graph.h"
#include "words.h"

namespace {

using namespace ramie;

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double least_seconds_of(int turns, const auto& work) {
  double least = HUGE_VAL;
  while (turns-- > 0) least = std::min(least, seconds_of(work));
  return least;
}

struct Edge {
  const double *measured, *root;

  template <class T>
  bool operator()(const T* a, const T* b, T* residuals) const {
    using Vector = Eigen::Map<const Eigen::Vector3<T>>;
    using Rotation = Eigen::Map<const Eigen::Quaternion<T>>;
    const Eigen::Quaternion<T> back = Rotation(a + 3).conjugate();
    const Eigen::Quaternion<T> undo = Eigen::Map<const Eigen::Quaterniond>(measured + 3).conjugate().cast<T>();
    const Eigen::Quaternion<T> turn = undo * back * Rotation(b + 3);
    Eigen::Vector<T, 6> gap;
    gap << undo * (back * (Vector(b) - Vector(a)) - Eigen::Map<const Eigen::Vector3d>(measured)),
        turn.vec() * (turn.w() < 0.0 ? -1.0 : 1.0);
    Eigen::Map<Eigen::Vector<T, 6>>{residuals} =
        Eigen::Map<const Eigen::Matrix<double, 6, 6, Eigen::RowMajor>>(root) * gap;
    return true;
  }
};

void compare_jacobians(const Scene& scene) {
  const Array cameras = scene.cameras[scene.camera_of[Slice{0, 1000}]].at({0, Slice{0, 3}}).set(0);
  const Array points = scene.points[scene.point_of[Slice{0, 1000}]];
  const int64_t count = cameras.shape(0);
  std::vector<double> residuals(2 * count), by_camera(18 * count), by_point(6 * count), jets(24 * count);
  const auto f = ceres_function<2, 9, 3>(Reprojection{});
  Compiled blocks = jit(vmap([&](const Array& camera, const Array& point) {
                      return std::pair{f(camera, point), jacrev<0, 1>(f)(camera, point)};
                    })).compile(cameras, points);
  const std::span c = cameras.span<double>(), p = points.span<double>();
  const double ours = least_seconds_of(300, [&] { blocks({c, p}, {residuals, by_camera, by_point}); });
  const ceres::AutoDiffCostFunction<Reprojection, 2, 9, 3> theirs(new Reprojection{});
  const double others = least_seconds_of(300, [&] {
    for (int64_t i = 0; i < count; ++i)
      theirs.Evaluate(std::array{&c[9 * i], &p[3 * i]}.data(), &residuals[2 * i],
                      std::array{&jets[18 * i], &jets[18 * count + 6 * i]}.data());
  });
  const Array gap = abs(concatenate({array(by_camera), array(by_point)}) - array(jets)) / (1 + abs(array(jets)));
  fmt::print("| a Jacobian block | {:.0f} ns | {:.0f} ns | {:.2f} | they differ by {:.0e} |\n", 1e9 * ours / count,
             1e9 * others / count, others / ours, max(gap).item<double>());
}

/// Both times include building the problem. Ceres has the quickest of those linear solvers.
void compare_solves(const char* name, const auto& source, const auto& with_ceres,
                    std::vector<ceres::LinearSolverType> kinds) {
  solvers::Solution solution;
  const auto solve = [&] { solution = solvers::least_squares(problem_of(source), {.cost_tolerance = 1e-6}); };
  const double first = seconds_of(solve), ours = least_seconds_of(2, solve);
  ceres::Solver::Options options;
  options.max_num_iterations = 500;
  ceres::Solver::Summary summary;
  double others = HUGE_VAL;
  for (const ceres::LinearSolverType kind : kinds) {
    options.linear_solver_type = kind;
    others = std::min(others, least_seconds_of(2, [&] {
                        with_ceres([&](ceres::Problem& problem) { Solve(options, &problem, &summary); });
                      }));
  }
  fmt::print(
      "| {} | {:.0f} ms | {:.0f} ms | {:.2f} | at first {:.0f} ms; costs {:.7g} and {:.7g}, after {} and {} iterations "
      "|\n",
      name, 1e3 * ours, 1e3 * others, others / ours, 1e3 * first, solution.cost.item<double>(), summary.final_cost,
      solution.iterations.item<int>(), summary.iterations.size() - 1);
}

void compare(const Scene& scene) {
  compare_jacobians(scene);
  const auto with_ceres = [&](const auto& solve) {
    std::vector<double> cameras = scene.cameras.to_vector<double>(), points = scene.points.to_vector<double>();
    const std::vector<int> camera_of = scene.camera_of.to_vector<int>(), point_of = scene.point_of.to_vector<int>();
    ceres::Problem problem;
    for (size_t i = 0; i < camera_of.size(); ++i) {
      problem.AddResidualBlock(
          new ceres::AutoDiffCostFunction<Reprojection, 2, 9, 3>(new Reprojection(scene.observations[i])), nullptr,
          &cameras[9 * camera_of[i]], &points[3 * point_of[i]]);
    }
    solve(problem);
  };
  compare_solves("a bundle adjustment", scene, with_ceres, {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR});
}

void compare(const PoseGraph& graph) {
  const auto with_ceres = [&](const auto& solve) {
    std::vector<double> poses = graph.poses.to_vector<double>();
    const std::vector<int> from = graph.from.to_vector<int>(), to = graph.to.to_vector<int>();
    const std::span measured = graph.measured.span<double>(), roots = graph.roots.span<double>();
    ceres::Problem problem;
    auto* manifold = new ceres::ProductManifold<ceres::EuclideanManifold<3>, ceres::EigenQuaternionManifold>();
    for (size_t i = 0; i < poses.size(); i += 7) problem.AddParameterBlock(&poses[i], 7, manifold);
    for (const int64_t i : graph.fixed) problem.SetParameterBlockConstant(&poses[7 * i]);
    for (size_t i = 0; i < from.size(); ++i) {
      problem.AddResidualBlock(
          new ceres::AutoDiffCostFunction<Edge, 6, 7, 7>(new Edge{&measured[7 * i], &roots[36 * i]}), nullptr,
          &poses[7 * from[i]], &poses[7 * to[i]]);
    }
    solve(problem);
  };
  compare_solves("a pose graph", graph, with_ceres, {ceres::SPARSE_NORMAL_CHOLESKY});
}

}  // namespace

int main(int argc, char** argv) {
  config::update("threads", std::int64_t{1});
  fmt::print("| | Ramie | Ceres | Ceres / Ramie | |\n| --- | --- | --- | --- | --- |\n");
  if (argc == 1) compare(ring(100, 20000)), compare(spiral(10000, 100));
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc))
    path.ends_with(".g2o") ? compare(parse_g2o(contents_of(path), path)) : compare(read_bal(path));
}
