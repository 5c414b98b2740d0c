// Model-predictive control of a quadrotor: each call improves the last plan by one iteration of iLQR.
#pragma once

#include <ramie/core.h>
#include <ramie/lie.h>
#include <ramie/linalg.h>

#include <cmath>

namespace quadrotor {

using namespace ramie;

// A state is a position, a velocity, a rotation and the body's rates. A control is each rotor's thrust beyond hovering.
constexpr int kStates = 13, kControls = 4, kHorizon = 30;
constexpr double kSeconds = 0.04;

inline Array slope(const Array& x, const Array& u) {
  constexpr double kGravity = 9.81, kMass = 1, kArm = 0.17, kDrag = 0.02;
  const Array rotation = x[Slice{6, 10}], rates = x[Slice{10}], up = array({0.0, 0.0, 1.0}),
              inertia = array({0.01, 0.01, 0.02});
  const Array torque = stack({kArm * (u[1] - u[3]), kArm * (u[2] - u[0]), kDrag * (u[0] - u[1] + u[2] - u[3])});
  return concatenate({x[Slice{3, 6}], so3::act(rotation, up * (kGravity + sum(u) / kMass)) - kGravity * up,
                      so3::compose(rotation, pad(rates / 2, {{0, 1}})),
                      (torque - cross(rates, inertia * rates)) / inertia});
}

inline Array advance(const Array& x, const Array& u) { return x + kSeconds * slope(x + kSeconds / 2 * slope(x, u), u); }

inline Array hovering_at(const Array& place) { return concatenate({place, eye(10, {.dtype = float64})[6]}); }

/// The plan that begins at `state`, from the one that began a step ago.
inline Array improve(const Array& state, const Array& target, const Array& last_plan) {
  const Array weights = array({10.0, 10.0, 10.0, 1.0, 1.0, 1.0, 10.0, 10.0, 10.0, 0.0, 0.2, 0.2, 0.2}),
              goal = hovering_at(target);
  const Array plan = concatenate({last_plan[Slice{1}], last_plan[Slice{-1}]});
  const auto [end, states] =
      scan([](const Array& x, const Array& u) { return std::pair{advance(x, u), x}; }, state, plan);
  const auto [by_state, by_control] = vmap(jacfwd<0, 1>(advance))(states, plan);

  using Pair = std::pair<Array, Array>;
  const auto back = [&](const Pair& value, const std::array<Array, 4>& at) {
    const auto& [gradient, curvature] = value;
    const auto& [a, b, x, u] = at;
    const Array across = matmul(transpose(b), curvature), coupling = matmul(across, a);
    const Array gains = -linalg::cho_solve(linalg::cholesky(eye(kControls) + matmul(across, b)),
                                           concatenate({expand_dims(u + matmul(gradient, b), 1), coupling}, 1));
    const Array change = matmul(transpose(coupling), gains);
    const Array next =
        eye(kStates) * weights + matmul(transpose(a), matmul(curvature, a)) + change[{Slice{}, Slice{1}}];
    return std::pair{
        Pair{weights * (x - goal) + matmul(gradient, a) + change[{Slice{}, 0}], (next + transpose(next)) / 2}, gains};
  };
  const Array gains = scan(back, Pair{10 * weights * (end - goal), 10 * eye(kStates) * weights},
                           std::array{by_state, by_control, states, plan}, {.reverse = true})
                          .second;

  const auto follow = [&](const Array& fraction) {
    const auto step = [&](const Array& x, const std::array<Array, 3>& at) {
      const Array u = clip(at[1] + matmul(at[2], concatenate({reshape(fraction, {1}), x - at[0]})), -2.4, 4);
      return std::pair{advance(x, u), Pair{u, sum(weights * square(x - goal)) + sum(square(u))}};
    };
    const auto [last, steps] = scan(step, state, std::array{states, plan, gains});
    return Pair{steps.first, sum(steps.second) + 10 * sum(weights * square(last - goal))};
  };
  const auto [plans, costs] = vmap(follow)(array({1.0, 0.5, 0.1, 0.0}));
  return plans[argmin(where(isnan(costs), HUGE_VAL, costs))];
}

}  // namespace quadrotor
