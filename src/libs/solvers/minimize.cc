#include "core/ops/matrices.h"
#include "ramie/autodiff.h"
#include "ramie/control_flow.h"
#include "ramie/solvers.h"

namespace ramie::solvers {
namespace {

using namespace detail;

struct Trial {
  Array low, high, length, value, gradient, is_found, count;
  RAMIE_FIELDS(low, high, length, value, gradient, is_found, count);
};

/// A step that meets Wolfe's conditions: by doubling until one is too long, and then by parabolas or halves.
Trial search_line(const Operator& f, const Minimum& at, const Array& direction, const Array& first, int64_t most) {
  const Array slope = dot(at.gradient, direction);
  const auto attempt = [&](const Trial& before) {
    const Array& t = before.length;
    const auto [value, gradient] = ramie::value_and_grad(f)(at.x + t * direction);
    const Array own_slope = dot(gradient, direction);
    // Where the values differ only by rounding, the slope says whether this went too far.
    const Array is_level = abs(value - at.value) <= 4 * finfo(value.dtype()).eps * abs(at.value);
    const Array is_long = ~((value <= at.value + 1e-4 * t * slope) | is_level) | ~(own_slope <= -0.9 * slope);
    const Array is_short = ~is_long & (own_slope < 0.9 * slope);
    const Array low = where(is_short, t, before.low), high = where(is_long, t, before.high);
    const Array vertex = -slope * square(t) / (2 * (value - at.value - slope * t));
    const Array within = where((low == 0) & isfinite(vertex), clip(vertex, high / 10, high / 2), (low + high) / 2);
    const Array is_found = ~is_long & ~is_short;
    return Trial{
        low, high, where(is_found, t, where(isinf(high), 2 * t, within)), value, gradient, is_found, before.count + 1};
  };
  const Trial start{zeros_like(first), full_like(first, INFINITY), first, at.value, at.gradient, false, 0};
  return while_loop([&](const Trial& now) { return ~now.is_found & (now.count < most); }, attempt, start);
}

}  // namespace

Minimum minimize(const Operator& f, const Operand& guess, const MinimizeOptions& options) {
  const Scope scope("solvers::minimize", guess.where);
  if (guess.ndim() != 1) fail("the guess must be a vector, not {}", type_name(guess));
  const Array start = astype(guess, floating(weak_dtype(guess)).dtype);
  const Operator objective = [&](const Array& x) { return astype(f(x), x.dtype()); };
  const auto status_at = [&](const Array& gradient) {
    return astype(~(vector_norm(gradient, {.order = options.norm}) <= options.gradient_tolerance), int32);
  };
  const auto step = [&](const Minimum& at) {
    const Array direction = -matmul(at.inverse_hessian, at.gradient);
    const Array first = where(at.steps == 0, minimum(1 / vector_norm(direction), 1), 1);
    const Trial trial = search_line(objective, at, direction, first, options.max_line_steps);
    const Array s = trial.length * direction, y = trial.gradient - at.gradient;
    const Array scaled = s / dot(s, y), hy = matmul(at.inverse_hessian, y);
    const Array inverse = at.inverse_hessian + outer(scaled, s + dot(y, hy) * scaled - hy) - outer(hy, scaled);
    const auto if_found = [&](const Array& now, const Array& before) { return where(trial.is_found, now, before); };
    return Minimum{if_found(at.x + s, at.x),
                   if_found(trial.value, at.value),
                   if_found(trial.gradient, at.gradient),
                   if_found(inverse, at.inverse_hessian),
                   if_found(status_at(trial.gradient), 2),
                   at.steps + 1,
                   at.evaluations + trial.count};
  };
  const int64_t most = options.max_steps.value_or(200 * guess.size());
  const auto [value, gradient] = ramie::value_and_grad(objective)(start);
  return while_loop([&](const Minimum& now) { return (now.status == 1) & (now.steps < most); }, step,
                    Minimum{start, value, gradient, identity(start.size(), start), status_at(gradient), 0, 1});
}

}  // namespace ramie::solvers
