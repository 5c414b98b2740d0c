#include "ramie/optim/optimizers.h"

#include <cmath>

#include "libs/optim/state.h"

namespace ramie::optim {

using namespace detail;

namespace {

State no_state(const NamedArrays& /*params*/) { return {}; }

/// One that makes each update from itself, its path and the parameters.
GradientTransformation each_alone(auto f) {
  return {no_state, [f](NamedArrays& updates, State& /*state*/, const NamedArrays& params) {
            for (auto& [path, g] : updates) g = f(g, path, params);
          }};
}

/// A scalar in the dtype of the array that it multiplies, so that it widens nothing.
Array like(const Array& x, const Array& scalar) { return astype(scalar, x.dtype()); }

Array& blend(Array& average, double decay, const Array& x) {
  return average = decay * average + (1 - decay) * like(average, x);
}

void require_decay(double decay, const char* name) {
  if (!(decay >= 0 && decay < 1)) fail("{} must be at least 0 and below 1, not {}", name, decay);
}

GradientTransformation scale_with_sign(Schedule factor, bool negated) {
  return {
      [is_constant = factor.is_constant()](const NamedArrays& /*params*/) { return is_constant ? State() : counter(); },
      [factor = std::move(factor), negated](NamedArrays& updates, State& state, const NamedArrays& /*params*/) {
        const Array value = factor(factor.is_constant() ? 0 : slot(state, "count"));
        if (value.ndim() != 0) fail("a rate must be a scalar, not {}", type_name(value));
        if (!factor.is_constant()) count_step(state);
        for (auto& [path, g] : updates) g *= negated ? -like(g, value) : like(g, value);
      }};
}

GradientTransformation momentum_of(const MomentumOptions& options) {
  return options.momentum ? trace(*options.momentum, options.nesterov) : identity();
}

}  // namespace

GradientTransformation identity() { return chain({}); }

GradientTransformation set_to_zero() {
  return each_alone([](const Array& g, const auto&... /*rest*/) { return zeros_like(g); });
}

GradientTransformation scale(Schedule factor) { return scale_with_sign(std::move(factor), false); }
GradientTransformation scale_by_learning_rate(Schedule rate) { return scale_with_sign(std::move(rate), true); }

GradientTransformation clip(const Array& max_delta) {
  return each_alone(
      [=](const Array& g, const auto&... /*rest*/) { return ramie::clip(g, -like(g, max_delta), like(g, max_delta)); });
}

GradientTransformation clip_by_global_norm(const Array& max_norm) {
  return {no_state, [=](NamedArrays& updates, State& /*state*/, const NamedArrays& /*params*/) {
            const Array norm = global_norm(updates);
            const Array shrink = where(norm <= max_norm, 1, max_norm / norm);
            for (auto& [path, g] : updates) g *= like(g, shrink);
          }};
}

GradientTransformation add_decayed_weights(const Array& weight_decay, const std::optional<ParamMask>& mask) {
  const GradientTransformation decay =
      each_alone([=](const Array& g, const std::string& path, const NamedArrays& params) {
        return g + like(g, weight_decay) * param_for(params, path, "weight decay");
      });
  return mask ? masked(decay, *mask) : decay;
}

GradientTransformation scale_by_trust_ratio() {
  return each_alone([](const Array& g, const std::string& path, const NamedArrays& params) {
    const Array wanted = vector_norm(like(g, param_for(params, path, "the trust ratio")));
    const Array own = vector_norm(g);
    return g * where((wanted == 0) | (own == 0), 1, wanted / own);
  });
}

GradientTransformation trace(double decay, bool nesterov) {
  return {[](const NamedArrays& params) { return with_slots({}, "trace", params); },
          [=](NamedArrays& updates, State& state, const NamedArrays& /*params*/) {
            for (auto& update : updates) {
              Array& sum = slot_for(state, "trace", update);
              sum = like(sum, update.second) + decay * sum;
              update.second = nesterov ? update.second + decay * sum : sum;
            }
          }};
}

GradientTransformation scale_by_adam(const AdamOptions& options) {
  require_decay(options.b1, "b1");
  require_decay(options.b2, "b2");
  return {[](const NamedArrays& params) { return with_slots(with_slots(counter(), "mu", params), "nu", params); },
          [=](NamedArrays& updates, State& state, const NamedArrays& /*params*/) {
            const Array count = count_step(state);
            for (auto& update : updates) {
              Array& g = update.second;
              // 1 / (1 - b^count), without the cancellation of a b near 1.
              const auto unbiased = [&](double b) { return -1 / expm1(like(g, count) * std::log(b)); };
              const Array mean = blend(slot_for(state, "mu", update), options.b1, g) * unbiased(options.b1);
              const Array power = blend(slot_for(state, "nu", update), options.b2, square(g)) * unbiased(options.b2);
              g = mean / (sqrt(options.eps_root == 0 ? power : power + options.eps_root) + options.eps);
            }
          }};
}

GradientTransformation scale_by_rss(const AdagradOptions& options) {
  return {[=](const NamedArrays& params) {
            return with_slots({}, "sum_of_squares", params, options.initial_accumulator_value);
          },
          [=](NamedArrays& updates, State& state, const NamedArrays& /*params*/) {
            for (auto& update : updates) {
              Array& sum = slot_for(state, "sum_of_squares", update);
              sum += square(like(sum, update.second));
              update.second *= where(sum == 0, 0, rsqrt(sum + options.eps));
            }
          }};
}

GradientTransformation scale_by_rms(const RmsOptions& options) {
  require_decay(options.decay, "the decay");
  return {[=](const NamedArrays& params) {
            return with_slots(options.centered ? with_slots({}, "mu", params) : State(), "nu", params,
                              options.initial_scale);
          },
          [=](NamedArrays& updates, State& state, const NamedArrays& /*params*/) {
            for (auto& update : updates) {
              Array& g = update.second;
              Array power = blend(slot_for(state, "nu", update), options.decay, square(g));
              if (options.centered)
                power = maximum(power - square(blend(slot_for(state, "mu", update), options.decay, g)), 0);
              g = options.eps_in_sqrt ? g * rsqrt(power + options.eps) : g / (sqrt(power) + options.eps);
            }
          }};
}

GradientTransformation sgd(Schedule rate, const MomentumOptions& options) {
  return chain({momentum_of(options), scale_by_learning_rate(std::move(rate))});
}

GradientTransformation adam(Schedule rate, const AdamOptions& options) {
  return chain({scale_by_adam(options), scale_by_learning_rate(std::move(rate))});
}

GradientTransformation adagrad(Schedule rate, const AdagradOptions& options) {
  return chain({scale_by_rss(options), scale_by_learning_rate(std::move(rate))});
}

GradientTransformation rmsprop(Schedule rate, const RmsOptions& options, const MomentumOptions& momentum) {
  return chain({scale_by_rms(options), scale_by_learning_rate(std::move(rate)), momentum_of(momentum)});
}

GradientTransformation adamw(Schedule rate, const AdamWOptions& options) {
  return chain({scale_by_adam({options.b1, options.b2, options.eps, options.eps_root}),
                add_decayed_weights(options.weight_decay, options.mask), scale_by_learning_rate(std::move(rate))});
}

GradientTransformation lamb(Schedule rate, const LambOptions& options) {
  return chain({scale_by_adam({options.b1, options.b2, options.eps, options.eps_root}),
                add_decayed_weights(options.weight_decay, options.mask), scale_by_trust_ratio(),
                scale_by_learning_rate(std::move(rate))});
}

}  // namespace ramie::optim
