#pragma once

#include <ramie/least_squares.h>

#include <string>

/// Poses as in `se3`, and measurements of one from another. A graph in the plane is one in space with z of 0.
struct PoseGraph {
  ramie::Array poses;
  ramie::Array from, to, measured;
  ramie::Array roots;  ///< For each edge, U with UᵀU its information.
  std::vector<std::int64_t> fixed = {0};
};

/// g2o's format, with SE2 or SE3:QUAT. A pose with no vertex is placed by the first edge that reaches it.
PoseGraph parse_g2o(std::string_view text, const std::string& name);

/// Laps of a rising spiral, with noisy odometry, and a measurement from each pose to the one a lap before.
PoseGraph spiral(int count, int lap);

ramie::solvers::Problem problem_of(const PoseGraph& graph);
