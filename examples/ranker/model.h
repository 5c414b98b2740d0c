#pragma once

#include <ramie/ramie.h>

#include "clicks.h"

namespace ranker {

namespace nn = ramie::nn;
namespace E = ramie::embedding;
using ramie::Array;

constexpr int kRowWidth = 16, kWidth = 3 * kRowWidth, kDepth = 3;
constexpr double kRate = 3e-3;

inline std::vector<E::Table> table_configs() {
  return {{.name = "user", .rows = kUsers, .width = kRowWidth, .optimizer = E::RowWiseAdagrad(0.02)},
          {.name = "item",
           .rows = kItems,
           .width = kRowWidth,
           .features = {"item", "seen"},
           .pooling = E::Pooling::mean,
           .optimizer = E::Adam(0.01)}};
}

struct Block {
  Block() = default;
  explicit Block(nn::Rng& rng) : norm(kWidth), up(kWidth, 2 * kWidth, rng), down(2 * kWidth, kWidth, rng) {}
  Array operator()(const Array& x) const { return x + down(nn::gelu(up(norm(x)))) / kDepth; }

  nn::LayerNorm norm;
  nn::Linear up, down;
  RAMIE_FIELDS(norm, up, down);
};

/// A loop of blocks that are recomputed in the backward pass, and one more that is also on the host.
struct Tower {
  Tower() = default;
  explicit Tower(nn::Rng& rng)
      : blocks(kDepth, [&] { return Block(rng); }), on_host(nn::remat(Block(rng))), head(kWidth, 1, rng) {}
  Array operator()(const Array& x) const { return squeeze(head(on_host(blocks(x))), 1); }

  nn::Scan<nn::Remat<Block>> blocks;
  nn::ComputeOn<nn::Remat<Block>> on_host;
  nn::Linear head;
  RAMIE_FIELDS(blocks, on_host, head);
};

struct Model {
  E::EmbeddingBagCollection tables;
  Tower tower;
  RAMIE_FIELDS(tables, tower);
};

}  // namespace ranker
