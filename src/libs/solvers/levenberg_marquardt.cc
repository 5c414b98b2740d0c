#include "libs/solvers/levenberg_marquardt.h"

#include <cmath>

#include "ramie/jit.h"
#include "ramie/ops.h"

// The damping is Marquardt's, by the diagonal, and changes by Nielsen's rule.

namespace ramie::detail {
namespace {

constexpr double kFirstDamping = 1e-4, kLeastDamping = 1e-16, kMostDamping = 1e32;
constexpr double kLeastGain = 1e-3;  // Of the predicted fall in the cost, for a step to be taken.
constexpr double kHeldBack = 0.1;    // The damping's share of a predicted fall.
// Steps that are small only because they are damped so much, on a slope so steep, have met a wall.
constexpr double kStalledDamping = 1e3, kStalledGradient = 1e-4, kLightDamping = 1;

double largest_cosine(const NormalEquations& equations, double cost) {
  double largest = 0;
  for (size_t i = 0; const double slope : equations.gradient()) {
    const double squares = equations.diagonal()[i++];
    if (slope != 0) largest = std::max(largest, std::abs(slope) / std::sqrt(squares) / std::sqrt(2 * std::abs(cost)));
  }
  return largest;
}

/// The least that each element of the diagonal counts as, so that an unknown with little effect takes no huge step.
std::vector<double> least_scales(std::vector<double> diagonal) {
  double unit = 0;
  for (const double squares : diagonal) unit = std::max(unit, std::min(std::sqrt(squares), 1.0));
  for (double& squares : diagonal) squares = 1e-6 * std::pow(unit + std::sqrt(squares), 2);
  return diagonal;
}

double norm_of(const BlockModel::List& arrays) {
  double squares = 0;
  for (const Array& x : arrays) {
    for (const double element : x.span<double>()) squares += element * element;
  }
  return std::sqrt(squares);
}

}  // namespace

LevenbergMarquardt::LevenbergMarquardt(const BlockModel& model, solvers::LeastSquaresOptions options)
    : layout(model),
      options_(std::move(options)),
      linearize_(jit(
          [this](const List& values, const List& parameters) { return layout.model.linearize(values, parameters); })),
      try_step_(jit([this](const List& values, const List& parameters, const Array& step) {
        const List next = layout.model.moved(values, step);
        return std::pair{next, layout.model.cost(next, parameters)};
      })) {}

std::vector<BlockModel::Linearization> LevenbergMarquardt::linearize(const List& values, const List& parameters,
                                                                     NormalEquations& equations) const {
  std::vector<BlockModel::Linearization> terms = linearize_(values, parameters);
  equations.assemble(terms);
  const auto is_finite = [](std::span<const double> all) {
    return std::ranges::all_of(all, [](double x) { return std::isfinite(x); });
  };
  const bool has_matrix = is_finite(equations.diagonal()) && is_finite(equations.gradient());
  for (size_t term = 0; const auto& [residuals, jacobians, costs] : terms) {
    const auto require = [&](const Array& holds, const char* what) {
      if (!all(holds)) fail("{}{} is not finite", what, layout.model.describe(term, argmin(holds).item<int64_t>()));
    };
    if (!is_finite(costs.span<double>())) require(isfinite(costs), "");
    if (!has_matrix) require(isfinite(sum(square(jacobians), {.axis = {1, 2}})), "the Jacobian of ");
    ++term;
  }
  if (!has_matrix) fail("the normal equations overflow; scale the residuals down");
  return terms;
}

void LevenbergMarquardt::fail_to_converge(const std::string& reason, const List& values, const List& parameters) const {
  std::string worst;
  double largest = -HUGE_VAL;
  for (size_t term = 0; const Array& costs : layout.model.costs(values, parameters)) {
    if (const auto own = max(costs).item<double>(); !std::isnan(largest) && !(own <= largest))
      largest = own, worst = layout.model.describe(term, argmax(costs).item<int64_t>());
    ++term;
  }
  fail("it has not converged, since {}; the largest cost, {:.3g}, is that of {}", reason, largest, worst);
}

solvers::Solution LevenbergMarquardt::solve(List values, const List& parameters) const {
  NormalEquations equations(layout);
  std::vector<BlockModel::Linearization> terms = linearize(values, parameters, equations);
  solvers::Iteration now{.damping = kFirstDamping, .accepted = true};
  for (const auto& term : terms) now.cost += sum(term.costs).item<double>();
  now.gradient = largest_cosine(equations, now.cost);
  if (options_.report) options_.report(now);

  const size_t size = equations.gradient().size();
  const std::vector<double> floors = least_scales(equations.diagonal());
  std::vector<double> damping(size);
  const double least_norm = options_.step_tolerance * norm_of(values);  // For a solution of zeros.
  const double exact_cost = std::pow(options_.step_tolerance, 2) * now.cost;
  bool is_at_rounding = false;  // Whether even the steps with little damping have been short.
  List undefined_at;            // The last trial at which the cost was not finite.
  bool has_ended = now.gradient <= options_.gradient_tolerance;
  double last_small_fall = 0;
  for (double growth = 2; !has_ended && now.number < options_.max_iterations && now.damping < kMostDamping;) {
    std::vector<double> step(size);
    for (size_t i = 0; i < size; ++i) {
      damping[i] = now.damping * std::max(equations.diagonal()[i], floors[i]);
      step[i] = -equations.gradient()[i];
    }
    ++now.number, now.step = 0;
    double gain = 0;
    if (equations.factorize(damping)) {
      equations.solve(step);
      double damped = 0, sloped = 0;
      for (size_t i = 0; i < size; ++i)
        damped += damping[i] * step[i] * step[i], sloped -= equations.gradient()[i] * step[i];
      const double predicted = (damped + sloped) / 2;
      const Array taken = array(std::move(step));
      const auto [trial, total] = try_step_(values, parameters, taken);
      const auto cost = total.item<double>();
      now.step = norm_of({taken});
      gain = (now.cost - cost) / predicted;
      // A step may be short only beside some large value, such as a date, so that alone is no end.
      const bool is_short = now.step <= options_.step_tolerance * std::max(norm_of(values), least_norm);
      const bool is_walled = is_short && !(gain > kLeastGain) && now.damping > kStalledDamping;
      const bool is_small = std::max(std::abs(now.cost - cost), predicted) <= options_.cost_tolerance * now.cost ||
                            (is_short && now.cost <= exact_cost) || is_walled;
      if (now.damping <= kStalledDamping) is_at_rounding = is_short && (is_at_rounding || now.damping <= kLightDamping);
      // Along a narrow valley the steps are small until the damping has worn off, and meanwhile they grow.
      const bool is_gathering = gain > kLeastGain && damped > kHeldBack * predicted && predicted > last_small_fall;
      has_ended = is_small && !is_gathering;
      last_small_fall = is_small ? predicted : 0;
      if (!std::isfinite(cost)) undefined_at = trial;
      if (gain > kLeastGain) values = trial, now.cost = cost;
    }
    now.accepted = gain > kLeastGain;
    if (options_.report) options_.report(now);
    if (has_ended) break;

    if (now.accepted) {
      now.damping = std::max(now.damping * std::max(1 / 3.0, 1 - std::pow(2 * gain - 1, 3)), kLeastDamping);
      growth = 2;
      terms.clear();
      terms = linearize(values, parameters, equations);
      now.gradient = largest_cosine(equations, now.cost);
      has_ended = now.gradient <= options_.gradient_tolerance;
    } else {
      now.damping *= std::exchange(growth, 2 * growth);
      equations.assemble(terms);
    }
  }

  const bool has_stalled = now.damping > kStalledDamping && now.gradient > kStalledGradient && !is_at_rounding;
  if (options_.must_converge && has_stalled)
    fail_to_converge("no step lowers the cost as the Jacobian predicts", undefined_at.empty() ? values : undefined_at,
                     parameters);
  if (options_.must_converge && !has_ended)
    fail_to_converge(fmt::format("its {} iterations ran out", now.number), values, parameters);
  return {values, astype(now.cost, float64), astype(now.number, int32), has_ended && !has_stalled};
}

}  // namespace ramie::detail
