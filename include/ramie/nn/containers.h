#pragma once

#include <tuple>
#include <utility>
#include <vector>

#include "ramie/nn/linear.h"
#include "ramie/ops/activations.h"

namespace ramie::nn {

struct MLPOptions {
  Array (*activation)(const Operand&) = relu;
  bool activate_final = false;
  LinearOptions linear = {};
};

/// Linear layers with an activation between them.
struct MLP {
  MLP() = default;
  /// `widths` are those of the input and then of each layer's output.
  MLP(const Shape& widths, Rng& rng, const MLPOptions& options = {}, SourceLocation where = {});
  Array operator()(const Operand& x) const;

  std::vector<Linear> layers;
  Array (*activation)(const Operand&) = relu;
  bool activate_final = false;
  RAMIE_FIELDS(layers, activation, activate_final);
};

/// Modules and plain functions, each applied to the result of the one before.
template <class... Layers>
struct Sequential {
  Sequential() = default;
  explicit Sequential(Layers... each) : layers(std::move(each)...) {}

  Array operator()(Array x) { return through(layers, std::move(x)); }
  Array operator()(Array x) const { return through(layers, std::move(x)); }

  std::tuple<Layers...> layers;
  RAMIE_FIELDS(layers);

 private:
  static Array through(auto& all, Array x) {
    std::apply([&](auto&... layer) { ((x = layer(x)), ...); }, all);
    return x;
  }
};

}  // namespace ramie::nn
