#pragma once

#include <ramie/core.h>
#include <ramie/linalg.h>
#include <ramie/stats.h>

namespace kalman {

using ramie::Array;

/// state = motion state + noise, and observation = sensor state + noise. The noises are given by their covariances.
struct Model {
  Array motion, sensor, motion_noise, sensor_noise;
  RAMIE_FIELDS(motion, sensor, motion_noise, sensor_noise);
};

/// The mean log-likelihood of an observation, given those before it. The whole loop compiles to one function.
inline Array log_likelihood(const Model& model, const Array& observations) {
  namespace linalg = ramie::linalg;
  using Belief = std::pair<Array, Array>;
  const auto step = [&](const Belief& before, const Array& observed) {
    const Array mean = matmul(model.motion, before.first);
    const Array covariance = matmul(matmul(model.motion, before.second), transpose(model.motion)) + model.motion_noise;
    const Array across = matmul(model.sensor, covariance);
    const Array factor = linalg::cholesky(matmul(across, transpose(model.sensor)) + model.sensor_noise);
    // In units in which the surprise is standard normal.
    const Array gain = linalg::solve_triangular(factor, across, linalg::Triangle::lower);
    const Array surprise =
        linalg::solve_triangular(factor, observed - matmul(model.sensor, mean), linalg::Triangle::lower);
    return std::pair{Belief{mean + matmul(surprise, gain), covariance - matmul(transpose(gain), gain)},
                     sum(ramie::stats::normal_logpdf(surprise) - log(diagonal(factor)))};
  };
  const std::int64_t size = model.motion.shape(0);
  return mean(ramie::scan(step, Belief{ramie::zeros({size}), ramie::eye(size)}, observations).second);
}

/// A point in space, of which the position is seen and the velocity is not.
inline Model tracking(const Array& motion_deviation, const Array& sensor_deviation) {
  const Array pull = 0.1 * ramie::eye(6, {.diagonal = 3});
  return {0.99 * ramie::eye(6) + pull, ramie::eye(3, {.columns = 6}), square(motion_deviation) * ramie::eye(6),
          square(sensor_deviation) * ramie::eye(3)};
}

inline Array simulate(const Model& model, const Array& key, std::int64_t steps) {
  const auto noise = [&](int which, const Array& covariance) {
    return ramie::random::multivariate_normal(ramie::random::fold_in(key, which), ramie::zeros({covariance.shape(0)}),
                                              covariance, {ramie::Shape{steps}});
  };
  const auto step = [&](const Array& state, const Array& push) {
    const Array next = matmul(model.motion, state) + push;
    return std::pair{next, matmul(model.sensor, next)};
  };
  return ramie::scan(step, ramie::zeros({model.motion.shape(0)}), noise(0, model.motion_noise)).second +
         noise(1, model.sensor_noise);
}

}  // namespace kalman
