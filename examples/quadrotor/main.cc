// Flies a quadrotor round a square through a handle, on Eigen's own memory, and draws the flight in quadrotor.svg.
#include <ramie/eigen.h>

#include <chrono>

#include "../plot.h"
#include "control.h"

int main() {
  using namespace quadrotor;
  constexpr int kStepsOfASide = 75;
  const Eigen::Matrix<double, 4, 3> corners{{2, 0, 1}, {2, 2, 1}, {0, 2, 1}, {0, 0, 0}};
  Eigen::Vector<double, kStates> state = hovering_at(zeros({3}));
  Eigen::Matrix<double, kHorizon, kControls> plan = decltype(plan)::Zero();
  Compiled control = jit(improve).compile(state, corners.row(0), plan),
           simulate = jit(advance).compile(state, plan.row(0));

  Eigen::MatrixX3d flight(4 * kStepsOfASide, 3);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < flight.rows(); ++i) {
    control({state, corners.row(i / kStepsOfASide), plan}, {plan});
    simulate({state, plan.row(0)}, {state});
    flight.row(i) = state.head<3>();
  }
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  fmt::print("it ends {:.3f} m from its target, and a step takes {:.0f} us\n", state.head<3>().norm(),
             took.count() / static_cast<double>(flight.rows()));

  Plot plot("quadrotor.svg", 2);
  plot.panel("from above", 3, 3);
  plot.line(array(flight.col(0)) + 0.5, array(flight.col(1)) + 0.5, "steelblue");
  plot.dots(array(corners.col(0)) + 0.5, array(corners.col(1)) + 0.5, "firebrick");
  plot.panel("height, over 12 s", static_cast<double>(flight.rows()), 2);
  plot.line(arange(flight.rows()), array(flight.col(2)) + 0.5, "steelblue");
}
