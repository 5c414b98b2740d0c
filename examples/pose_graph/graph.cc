#include "graph.h"

#include <ramie/eigen.h>
#include <ramie/lie.h>

#include <Eigen/Cholesky>
#include <map>
#include <numbers>

#include "../words.h"

using namespace ramie;

namespace {

using Information = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;

struct Pose {
  Eigen::Vector3d t = Eigen::Vector3d::Zero();
  Eigen::Quaterniond q = Eigen::Quaterniond::Identity();

  Pose operator*(const Pose& b) const { return {t + q * b.t, q * b.q}; }
  Pose inverse() const { return {q.conjugate() * -t, q.conjugate()}; }
  void append_to(std::vector<double>& all) const {
    all.insert(all.end(), {t.x(), t.y(), t.z(), q.x(), q.y(), q.z(), q.w()});
  }
};

Pose read_pose(Words& words, bool is_planar) {
  Pose pose;
  for (int i = 0; i < (is_planar ? 2 : 3); ++i) pose.t[i] = words.number("a coordinate");
  if (is_planar)
    return {pose.t, Eigen::Quaterniond(Eigen::AngleAxisd(words.number("an angle"), Eigen::Vector3d::UnitZ()))};
  for (double& part : pose.q.coeffs()) part = words.number("a quaternion's part");
  if (std::abs(pose.q.norm() - 1) > 0.1) words.fail("the quaternion's length is not 1");
  return {pose.t, pose.q.normalized()};
}

/// In space g2o weighs a quaternion's vector, which is half of the angle. In the plane it weighs the angle.
Information read_root(Words& words, bool is_planar) {
  const std::vector<int> axes = is_planar ? std::vector{0, 1, 5} : std::vector{0, 1, 2, 3, 4, 5};
  Information information = Information::Identity();
  for (auto row = axes.begin(); row != axes.end(); ++row) {
    for (auto column = row; column != axes.end(); ++column)
      information(*row, *column) = information(*column, *row) = words.number("an element of the information");
  }
  const Eigen::LDLT<Information> factors(information);
  if (factors.vectorD().minCoeff() < -1e-9 * factors.vectorD().maxCoeff() || factors.info() != Eigen::Success)
    words.fail("the information is not positive semidefinite");
  const Information lower = factors.transpositionsP().transpose() * Information(factors.matrixL());
  Information root = factors.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal() * lower.transpose();
  if (is_planar) root.col(5) *= 2;
  return root;
}

}  // namespace

PoseGraph parse_g2o(std::string_view text, const std::string& name) {
  Words words(text, name);
  std::map<std::int64_t, int> places;
  std::vector<std::optional<Pose>> poses;
  std::vector<Pose> edges;
  std::vector<int> from, to;
  std::vector<double> roots;
  std::vector<std::int64_t> fixed;
  bool has_vertices = false;
  const auto place = [&](bool may_be_new) {
    const auto id = words.number<std::int64_t>("a vertex's id");
    const auto [entry, is_new] = places.try_emplace(id, poses.size());
    if (is_new && !may_be_new) words.fail(fmt::format("there is no vertex {}", id));
    if (is_new) poses.emplace_back();
    return entry->second;
  };
  while (!words.ends()) {
    const std::string_view tag = words.word("a tag");
    if (tag == "VERTEX_SE2" || tag == "VERTEX_SE3:QUAT") {
      const int own = place(true);
      if (poses[own]) words.fail("the vertex is given twice");
      poses[own] = read_pose(words, tag.ends_with('2')), has_vertices = true;
    } else if (tag == "EDGE_SE2" || tag == "EDGE_SE3:QUAT") {
      from.push_back(place(!has_vertices)), to.push_back(place(!has_vertices));
      edges.push_back(read_pose(words, tag.ends_with('2')));
      const Information root = read_root(words, tag.ends_with('2'));
      roots.insert(roots.end(), root.data(), root.data() + root.size());
    } else if (tag == "FIX") {
      while (!words.ends_line()) fixed.push_back(place(false));
    } else {
      words.fail(fmt::format("{:?} is none of g2o's tags for poses", tag.substr(0, 40)));
    }
    if (!words.ends_line()) words.fail("the line has too many numbers");
  }
  if (edges.empty()) words.fail("there are no edges");

  if (!has_vertices) poses[0] = Pose();
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t i = 0; i < edges.size(); ++i) {
      std::optional<Pose>&a = poses[from[i]], &b = poses[to[i]];
      if (a.has_value() == b.has_value()) continue;
      a ? b = *a * edges[i] : a = *b * edges[i].inverse();
      has_grown = true;
    }
  }
  std::vector<double> all, measured;
  for (const std::optional<Pose>& pose : poses) {
    if (!pose) words.fail("a pose has no vertex, and no edges lead to it from one that has");
    pose->append_to(all);
  }
  for (const Pose& edge : edges) edge.append_to(measured);
  const std::int64_t count = std::ssize(edges);
  return {array(all, {std::ssize(poses), 7}),
          array(from),
          array(to),
          array(measured, {count, 7}),
          array(roots, {count, 6, 6}),
          fixed.empty() ? std::vector<std::int64_t>{0} : fixed};
}

PoseGraph spiral(int count, int lap) {
  const Array step = arange(count, float64), angle = 2 * std::numbers::pi * step / lap, none = zeros_like(step);
  const Array radius = lap / 6.0 * (1 + 0.5 * step / count);
  const Array truth = concatenate(
      {stack({radius * cos(angle), radius * sin(angle), step / lap}, 1), so3::exp(stack({none, none, angle}, 1))}, 1);
  const Array from = concatenate({arange(count - 1), arange(count - lap)}),
              to = concatenate({arange(1, count), arange(lap, count)});
  const Array spread = array({0.02, 0.02, 0.02, 0.003, 0.003, 0.003});
  const Array noise = spread * random::normal(random::key(0), {from.size(), 6}, float64);
  const Array measured = se3::plus(se3::compose(se3::inverse(truth[from]), truth[to]), noise);
  const auto drive = [](const Array& pose, const Array& odometry) {
    return std::pair{se3::compose(pose, odometry), pose};
  };
  const Array root = eye(6) * array({1.0, 1.0, 1.0, 2.0, 2.0, 2.0}) / spread;
  return {scan(drive, truth[0], measured[Slice{0, count}]).second, from, to, measured,
          broadcast_to(root, {from.size(), 6, 6})};
}

solvers::Problem problem_of(const PoseGraph& graph) {
  const auto error = [](const Array& a, const Array& b, const Array& measured, const Array& root) {
    const Array gap = se3::compose(se3::inverse(measured), se3::compose(se3::inverse(a), b));
    return matmul(root, gap[Slice{0, 6}] * where((arange(6) >= 3) & (gap[6] < 0), -1, 1));
  };
  return {{{graph.poses, solvers::poses(), graph.fixed}},
          {{error, {{0, graph.from}, {0, graph.to}}, {graph.measured, graph.roots}, {}, "edges"}}};
}
