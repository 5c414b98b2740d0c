#include "ramie/nn/containers.h"

#include "core/base/error.h"

namespace ramie::nn {

MLP::MLP(const Shape& widths, Rng& rng, const MLPOptions& options, SourceLocation where)
    : activation(options.activation), activate_final(options.activate_final) {
  const detail::Scope scope("MLP", where);
  if (widths.size() < 2) detail::fail("needs the width of the input and of at least one layer");
  for (size_t i = 1; i < widths.size(); ++i) layers.emplace_back(widths[i - 1], widths[i], rng, options.linear);
}

Array MLP::operator()(const Operand& x) const {
  const detail::Scope scope("MLP", x.where);
  Array y = x;
  for (const Linear& layer : layers) y = activate_final || &layer != &layers.back() ? activation(layer(y)) : layer(y);
  return y;
}

}  // namespace ramie::nn
