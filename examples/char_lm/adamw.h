#pragma once

#include <ramie/ramie.h>

#include <cmath>
#include <numbers>

namespace char_lm {

/// A model with AdamW's running moments of its gradient.
template <class Model>
struct AdamW {
  Model model, mean, variance;
  ramie::Array steps;
  RAMIE_FIELDS(model, mean, variance, steps);

  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.99;
  static constexpr double kWeightDecay = 0.1;
  static constexpr double kLargestNorm = 1;

  static AdamW start(const Model& initial) {
    const auto zeros = [&] { return ramie::tree::map(ramie::zeros_like, initial); };
    return {initial, zeros(), zeros(), ramie::zeros({})};
  }

  AdamW updated(const Model& grads, const ramie::Array& rate) const {
    using ramie::tree::map;
    ramie::Array squares = 0;
    for (const ramie::Array& g : ramie::tree::leaves(grads)) squares += sum(square(g));
    const ramie::Array shrink = minimum(1, kLargestNorm * rsqrt(squares));
    const Model clipped = map([&](auto g) { return g * shrink; }, grads);

    AdamW next{{},
               map([](auto m, auto g) { return kBeta1 * m + (1 - kBeta1) * g; }, mean, clipped),
               map([](auto v, auto g) { return kBeta2 * v + (1 - kBeta2) * square(g); }, variance, clipped),
               steps + 1};
    const ramie::Array mean_correction = 1 / (1 - pow(kBeta1, next.steps));
    const ramie::Array variance_correction = 1 / (1 - pow(kBeta2, next.steps));
    const auto descend = [&](auto p, auto m, auto v) {
      const ramie::Array direction = m * mean_correction / (sqrt(v * variance_correction) + 1e-8);
      return p - rate * (p.ndim() > 1 ? direction + kWeightDecay * p : direction);  // Scales do not decay.
    };
    next.model = map(descend, model, next.mean, next.variance);
    return next;
  }
};

/// A linear warm-up, and then a cosine from the highest rate to the lowest.
inline double learning_rate(int step, int steps) {
  constexpr int kWarmUp = 100;
  constexpr double kHighest = 1e-3;
  constexpr double kLowest = 1e-4;
  if (step < kWarmUp) return kHighest * (step + 1) / kWarmUp;
  return kLowest + (kHighest - kLowest) * (1 + std::cos(std::numbers::pi * (step - kWarmUp) / (steps - kWarmUp))) / 2;
}

}  // namespace char_lm
