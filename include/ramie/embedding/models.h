#pragma once

#include "ramie/embedding/collections.h"
#include "ramie/nn/containers.h"
#include "ramie/ops/elementwise.h"

// Two models that give a logit for each sample, from its numbers and its bags of ids. Each has its `tables`, which
// train themselves, and its `dense` part, for an optimiser of `ramie::optim`.

namespace ramie::detail {

/// x, followed by the dot products of each two among x and the pooled vectors.
Array dot_interaction(const Operand& x, const Array& pooled);
/// The width of that.
std::int64_t dot_interaction_width(const TableCollection& tables, std::int64_t width, SourceLocation where);
std::int64_t pooled_width(const TableCollection& tables);

}  // namespace ramie::detail

namespace ramie::embedding {

struct DLRMOptions {
  /// The hidden widths. The bottom then ends in the width that all the tables have, and the top in one logit.
  Shape bottom = {512, 256, 64}, top = {512, 256};
};

/// Naumov and others, 2019.
struct DLRM {
  DLRM() = default;
  DLRM(EmbeddingBagCollection bags, std::int64_t numbers, nn::Rng& rng, const DLRMOptions& options = {},
       SourceLocation where = {});
  Array operator()(const Operand& numbers, const KeyedJagged& ids) const;

  struct Dense {
    /// [samples, the top's outputs], from pooled rows of any origin.
    Array operator()(const Operand& numbers, const Array& pooled) const;

    nn::MLP bottom, top;
    RAMIE_FIELDS(bottom, top);
  };
  EmbeddingBagCollection tables;
  Dense dense;
  RAMIE_FIELDS(tables, dense);
};

/// x0 * (U V x + b) + x.
struct CrossLayer {
  CrossLayer() = default;
  CrossLayer(std::int64_t width, std::int64_t rank, nn::Rng& rng, SourceLocation where = {})
      : down(width, rank, rng, {.use_bias = false}, where), up(rank, width, rng, {}, where) {}
  Array operator()(const Operand& first, const Array& x) const {
    return first * up({down({x, first.where}), first.where}) + x;
  }

  nn::Linear down, up;
  RAMIE_FIELDS(down, up);
};

struct DCNOptions {
  /// The bottom's widths, and the top's hidden ones.
  Shape bottom = {512, 256, 64}, top = {512, 256};
  std::int64_t cross_layers = 3, rank = 64;
};

/// DCN-v2 (Wang and others, 2021): cross layers in place of the dot products, so the tables may have any widths.
struct DCN {
  DCN() = default;
  DCN(EmbeddingBagCollection bags, std::int64_t numbers, nn::Rng& rng, const DCNOptions& options = {},
      SourceLocation where = {});
  Array operator()(const Operand& numbers, const KeyedJagged& ids) const;

  struct Dense {
    /// As DLRM's.
    Array operator()(const Operand& numbers, const Array& pooled) const;

    nn::MLP bottom;
    std::vector<CrossLayer> cross;
    nn::MLP top;
    RAMIE_FIELDS(bottom, cross, top);
  };
  EmbeddingBagCollection tables;
  Dense dense;
  RAMIE_FIELDS(tables, dense);
};

}  // namespace ramie::embedding
