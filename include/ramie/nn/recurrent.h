#pragma once

#include <optional>
#include <utility>

#include "ramie/nn/linear.h"

// Each takes [..., time, inputs] and a state, by default zeros, and gives the last state and [..., time, hidden]. The
// inputs of all steps are projected at once.

namespace ramie::nn {

struct RecurrentOptions {
  Initializer init = initializers::lecun_normal();
  Initializer recurrent_init = initializers::orthogonal();
  DType param_dtype = float32;
};

/// Its gates are in the order input, forget, cell, output.
struct LSTM {
  using Carry = std::pair<Array, Array>;  ///< The cell, and the hidden state.

  LSTM() = default;
  LSTM(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options = {},
       SourceLocation where = {});
  std::pair<Carry, Array> operator()(const Operand& xs, const std::optional<Carry>& carry = {}) const;

  Linear input;
  Param recurrent_weight;
  RAMIE_FIELDS(input, recurrent_weight);
};

/// Its gates are in the order reset, update, new. The reset applies after the recurrent product and its bias.
struct GRU {
  GRU() = default;
  GRU(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options = {},
      SourceLocation where = {});
  std::pair<Array, Array> operator()(const Operand& xs, const std::optional<Array>& carry = {}) const;

  Linear input;
  Param recurrent_weight, recurrent_bias;
  RAMIE_FIELDS(input, recurrent_weight, recurrent_bias);
};

}  // namespace ramie::nn
