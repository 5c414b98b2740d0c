#pragma once

#include <optional>

#include "ramie/nn/variables.h"

namespace ramie::nn {

/// In training, zeroes a share of the elements and scales up the rest.
struct Dropout {
  Dropout() = default;
  /// It forks a stream named "dropout", unless the rate is 0.
  Dropout(double share, Rng& parent, SourceLocation where = {});
  Array operator()(const Operand& x);
  /// The key of the next mask, or nothing if all is kept.
  std::optional<Array> next_key(SourceLocation where = {});

  Rng rng;
  double rate = 0;
  Mode mode = Mode::train;
  RAMIE_FIELDS(rng, rate, mode);
};

}  // namespace ramie::nn
