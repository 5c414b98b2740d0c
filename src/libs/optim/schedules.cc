#include "ramie/optim/schedules.h"

#include <numbers>

#include "core/ops/promotion.h"
#include "core/tracing/trace.h"

namespace ramie::optim {

using namespace detail;

namespace {

/// Only a length that is known can be checked.
void require_positive(const Array& steps, const char* name) {
  if (Trace::has_value(steps) && !(steps.item<double>() > 0))
    fail("{} must be positive, not {}", name, steps.item<double>());
}

Schedule cosine_between(const Array& first, const Array& last, const Array& steps) {
  return [=](const Array& count) {
    return last + (first - last) * 0.5 * (1 + cos(std::numbers::pi * minimum(count / steps, 1)));
  };
}

}  // namespace

Schedule polynomial_schedule(const Array& init_value, const Array& end_value, double power,
                             const Array& transition_steps, const Array& transition_begin) {
  return [=](const Array& count) {
    const Array left = 1 - clip((count - maximum(transition_begin, 0)) / maximum(transition_steps, 1), 0, 1);
    return where(transition_steps > 0, end_value + (init_value - end_value) * pow(left, power), init_value);
  };
}

Schedule cosine_decay_schedule(const Array& init_value, const Operand& decay_steps, const Array& alpha) {
  const Scope scope("cosine_decay_schedule", decay_steps.where);
  require_positive(decay_steps, "decay_steps");
  return cosine_between(init_value, alpha * init_value, decay_steps);
}

Schedule warmup_cosine_decay_schedule(const WarmupCosineOptions& options, SourceLocation where) {
  const Scope scope("warmup_cosine_decay_schedule", where);
  const Array decay = options.decay_steps - options.warmup_steps;
  require_positive(decay, "decay_steps less warmup_steps");
  return join_schedules({linear_schedule(options.init_value, options.peak_value, options.warmup_steps),
                         cosine_between(options.peak_value, options.end_value, decay)},
                        {options.warmup_steps});
}

Schedule exponential_decay(const Array& init_value, const Operand& transition_steps, double decay_rate,
                           const ExponentialOptions& options) {
  const Scope scope("exponential_decay", transition_steps.where);
  require_positive(transition_steps, "transition_steps");
  require_positive(decay_rate, "decay_rate");
  return [=, steps = Array(transition_steps)](const Array& count) {
    const Array periods = maximum(count - maximum(options.transition_begin, 0), 0) / steps;
    const Array value = init_value * pow(decay_rate, options.staircase ? floor(periods) : periods);
    return !options.end_value ? value
           : decay_rate < 1   ? maximum(value, *options.end_value)
                              : minimum(value, *options.end_value);
  };
}

Schedule piecewise_constant_schedule(const Array& init_value, const std::map<int64_t, double>& boundaries_and_scales) {
  return [=](const Array& count) {
    Array value = init_value;
    for (const auto& [boundary, scale] : boundaries_and_scales) value = where(count >= boundary, value * scale, value);
    return value;
  };
}

Schedule join_schedules(const std::vector<Schedule>& schedules, const std::vector<Array>& boundaries,
                        SourceLocation where) {
  const Scope scope("join_schedules", where);
  if (schedules.size() != boundaries.size() + 1)
    fail("{} schedules need a boundary between each two, but there are {}", schedules.size(), boundaries.size());
  return [=](const Array& count) {
    Array value = schedules[0](count);
    for (size_t i = 0; i < boundaries.size(); ++i)
      value = ramie::where(count < boundaries[i], value, schedules[i + 1](count - boundaries[i]));
    return value;
  };
}

}  // namespace ramie::optim
