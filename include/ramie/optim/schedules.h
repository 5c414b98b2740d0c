#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "ramie/array.h"

// Optax's schedules. Their values and lengths are arrays, so they may be traced.

namespace ramie::optim {

/// A value for each step, counted from 0. A number or a scalar array converts to one that is constant.
class Schedule {
 public:
  template <class T>
    requires std::convertible_to<T, Array>
  Schedule(const T& value) : Schedule([constant = Array(value)](const Array& /*count*/) { return constant; }) {
    is_constant_ = true;
  }
  template <class F>
    requires(!std::same_as<F, Schedule> && std::is_invocable_r_v<Array, const F&, const Array&>)
  Schedule(F f) : at_(std::move(f)) {}

  Array operator()(const Array& count) const { return at_(count); }
  bool is_constant() const { return is_constant_; }

 private:
  std::function<Array(const Array&)> at_;
  bool is_constant_ = false;
};

inline Schedule constant_schedule(const Array& value) { return value; }

/// From one value to the other, as (1 - t)^power.
Schedule polynomial_schedule(const Array& init_value, const Array& end_value, double power,
                             const Array& transition_steps, const Array& transition_begin = 0);
inline Schedule linear_schedule(const Array& init_value, const Array& end_value, const Array& transition_steps,
                                const Array& transition_begin = 0) {
  return polynomial_schedule(init_value, end_value, 1, transition_steps, transition_begin);
}

/// Half a cosine, down to `alpha` times the first value.
Schedule cosine_decay_schedule(const Array& init_value, const Operand& decay_steps, const Array& alpha = 0.0);

struct WarmupCosineOptions {
  Array init_value = 0.0;
  Array peak_value;
  Array warmup_steps;
  Array decay_steps;  ///< Counting the warm-up.
  Array end_value = 0.0;
};
Schedule warmup_cosine_decay_schedule(const WarmupCosineOptions& options, SourceLocation where = {});

struct ExponentialOptions {
  Array transition_begin = 0;
  bool staircase = false;
  std::optional<Array> end_value = {};  ///< A bound that it does not pass.
};
Schedule exponential_decay(const Array& init_value, const Operand& transition_steps, double decay_rate,
                           const ExponentialOptions& options = {});

/// From each of the steps on, the value is multiplied by its scale.
Schedule piecewise_constant_schedule(const Array& init_value,
                                     const std::map<std::int64_t, double>& boundaries_and_scales);

/// Each schedule takes over at its boundary, and counts from there.
Schedule join_schedules(const std::vector<Schedule>& schedules, const std::vector<Array>& boundaries,
                        SourceLocation where = {});

}  // namespace ramie::optim
