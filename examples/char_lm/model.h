#pragma once

#include <ramie/ramie.h>

#include <vector>

namespace char_lm {

namespace nn = ramie::nn;
using ramie::Array;

struct Sizes {
  int layers = 4;
  int heads = 4;
  int width = 128;
  int context = 64;
};

inline const nn::LinearOptions kLinear{.use_bias = false, .init = nn::initializers::normal(0.02)};
inline constexpr nn::NormOptions kNorm{.epsilon = 1e-5, .use_bias = false};

struct Block {
  nn::LayerNorm attention_norm, mlp_norm;
  nn::MultiHeadAttention attention;
  nn::Linear up, down;
  RAMIE_FIELDS(attention_norm, mlp_norm, attention, up, down);

  Block() = default;
  Block(const Sizes& sizes, nn::Rng& rng)
      : attention_norm(sizes.width, kNorm),
        mlp_norm(sizes.width, kNorm),
        attention(sizes.width, sizes.heads, rng, {.causal = true, .linear = kLinear}),
        up(sizes.width, 4 * sizes.width, rng, kLinear),
        down(4 * sizes.width, sizes.width, rng, kLinear) {}

  Array operator()(Array x) {
    x += attention(attention_norm(x));
    return x + down(nn::gelu(up(mlp_norm(x))));
  }
};

/// A decoder-only transformer whose embedding is also its output layer.
struct Transformer {
  nn::Embedding tokens, positions;
  std::vector<nn::Jit<Block>> blocks;  // They are equal, so they share one trace.
  nn::LayerNorm final_norm;
  RAMIE_FIELDS(tokens, positions, blocks, final_norm);

  Transformer() = default;
  Transformer(const Sizes& sizes, std::int64_t vocabulary, nn::Rng& rng)
      : tokens(vocabulary, sizes.width, rng, {.init = kLinear.init}),
        positions(sizes.context, sizes.width, rng, {.init = kLinear.init}),
        final_norm(sizes.width, kNorm) {
    while (std::ssize(blocks) < sizes.layers) blocks.emplace_back(Block(sizes, rng));
  }

  /// The logits of the next token, for ids of [..., length] whose first is at the position `start`.
  Array operator()(const Array& ids, const Array& start = 0) {
    Array x = tokens(ids) + positions(start + ramie::arange(ids.shape(-1)));
    for (auto& block : blocks) x = block(x);
    return tokens.attend(final_norm(x));
  }
};

/// The floating-point operations in the matrix products of one training step, for one token.
inline double product_flops(const Sizes& sizes, std::int64_t vocabulary) {
  const double width = sizes.width;
  return 6 * width * (sizes.layers * (12 * width + 2.0 * sizes.context) + static_cast<double>(vocabulary));
}

}  // namespace char_lm
