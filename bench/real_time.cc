// A Kalman filter's forward pass beside one written with fixed-size Eigen, and the time of a call through a handle.
#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <chrono>
#include <numbers>

#include "../examples/kalman/filter.h"

namespace {

using Clock = std::chrono::steady_clock;
using ramie::Array;

template <int Rows, int Columns>
using Matrix = Eigen::Matrix<float, Rows, Columns>;

template <int Rows, int Columns>
Matrix<Rows, Columns> to_eigen(const Array& x) {
  return Eigen::Map<const Eigen::Matrix<float, Rows, Columns, Eigen::RowMajor>>(x.span<float>().data());
}

float by_hand(const kalman::Model& model, std::span<const float> observations) {
  const Matrix<6, 6> motion = to_eigen<6, 6>(model.motion);
  const Matrix<3, 6> sensor = to_eigen<3, 6>(model.sensor);
  const Matrix<6, 6> motion_noise = to_eigen<6, 6>(model.motion_noise);
  const Matrix<3, 3> sensor_noise = to_eigen<3, 3>(model.sensor_noise);
  Matrix<6, 1> mean = Matrix<6, 1>::Zero();
  Matrix<6, 6> covariance = Matrix<6, 6>::Identity();
  double total = 0;
  for (size_t i = 0; i < observations.size(); i += 3) {
    mean = motion * mean;
    covariance = motion * covariance * motion.transpose() + motion_noise;
    Matrix<3, 6> gain = sensor * covariance;
    const Eigen::LLT<Matrix<3, 3>> factor(gain * sensor.transpose() + sensor_noise);
    // Eigen unrolls the solve for a vector, and not that for a matrix.
    for (int column = 0; column < 6; ++column) factor.matrixL().solveInPlace(gain.col(column));
    const Matrix<3, 1> surprise =
        factor.matrixL().solve(Eigen::Map<const Matrix<3, 1>>(&observations[i]) - sensor * mean);
    mean.noalias() += gain.transpose() * surprise;
    covariance.noalias() -= gain.transpose() * gain;
    total -= surprise.squaredNorm() / 2 + factor.matrixLLT().diagonal().array().log().sum();
  }
  return static_cast<float>(3 * total / static_cast<double>(observations.size()) -
                            1.5 * std::log(2 * std::numbers::pi));
}

double nanoseconds(const auto& work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

double quantile(std::vector<double> all, double share) {
  std::ranges::sort(all);
  return all[static_cast<size_t>(share * static_cast<double>(all.size()))];
}

void compare_filters() {
  const kalman::Model model = kalman::tracking(0.2, 1.5);
  const Array observations = kalman::simulate(model, ramie::random::key(0), 5000);
  const auto compiled = ramie::jit(kalman::log_likelihood);
  std::array<std::vector<double>, 2> times;
  std::array<float, 2> results{};
  for (int round = 0; round < 301; ++round) {
    times[0].push_back(nanoseconds([&] { results[0] = compiled(model, observations).item<float>(); }));
    times[1].push_back(nanoseconds([&] { results[1] = by_hand(model, observations.span<float>()); }));
  }
  if (std::abs(results[0] - results[1]) > 1e-3) throw std::runtime_error("the two filters disagree");
  const double ours = quantile(times[0], 0.5);
  const double theirs = quantile(times[1], 0.5);
  fmt::print("\n| | Ramie, us | Eigen, us | ratio |\n| --- | --- | --- | --- |\n");
  fmt::print("| a Kalman filter's 5,000 steps | {:.0f} | {:.0f} | {:.2f} |\n", ours / 1e3, theirs / 1e3, ours / theirs);
}

void time_calls() {
  const Array hidden = ramie::random::normal(ramie::random::key(0), {4, 16});
  const auto policy = [&](const Array& state) { return tanh(sum(tanh(matmul(state, hidden)))); };
  ramie::Compiled handle = ramie::jit(policy).compile(ramie::placeholder({4}, ramie::float32));
  std::array<float, 4> state = {0.1F, 0.2F, 0.3F, 0.4F};
  std::vector<double> calls(1'000'000);
  std::vector<double> nothing(calls.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    float force = 0;
    calls[i] = nanoseconds([&] { handle({state}, {force}); });
    nothing[i] = nanoseconds([] {});
    state[i % 4] = force;
  }
  fmt::print("\n| a million times, ns | median | 99.9th percentile |\n| --- | --- | --- |\n");
  for (const auto& [name, all] :
       {std::pair{"a small controller through a handle", &calls}, {"an empty loop", &nothing}})
    fmt::print("| {} | {:.0f} | {:.0f} |\n", name, quantile(*all, 0.5), quantile(*all, 0.999));
}

}  // namespace

int main() {
  compare_filters();
  time_calls();
}
