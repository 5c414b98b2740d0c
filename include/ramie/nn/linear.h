#pragma once

#include "ramie/nn/initializers.h"
#include "ramie/nn/variables.h"

namespace ramie::nn {

struct LinearOptions {
  bool use_bias = true;
  Initializer init = initializers::lecun_normal();
  DType param_dtype = float32;
};

/// x W + b, along the last axis.
struct Linear {
  Linear() = default;
  Linear(std::int64_t inputs, std::int64_t outputs, Rng& rng, const LinearOptions& options = {},
         SourceLocation where = {});
  Array operator()(const Operand& x) const;

  Param weight, bias;
  RAMIE_FIELDS(weight, bias);
};

struct EmbeddingOptions {
  Initializer init = initializers::variance_scaling(1, initializers::Fan::out, initializers::Distribution::normal);
  DType param_dtype = float32;
};

/// A row for each id. One that is out of range gives NaN.
struct Embedding {
  Embedding() = default;
  Embedding(std::int64_t rows, std::int64_t width, Rng& rng, const EmbeddingOptions& options = {},
            SourceLocation where = {});
  Array operator()(const Operand& ids) const;
  /// The product of x with every row: an output layer that shares the weight.
  Array attend(const Operand& x) const;

  Param weight;
  RAMIE_FIELDS(weight);
};

}  // namespace ramie::nn
