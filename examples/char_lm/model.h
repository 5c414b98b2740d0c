#pragma once

#include <ramie/ramie.h>

#include <cmath>
#include <vector>

namespace char_lm {

using ramie::Array;

struct Sizes {
  int layers = 4;
  int heads = 4;
  int width = 128;
  int context = 64;
};

inline Array layer_norm(const Array& x, const Array& scale) {
  const Array centred = x - mean(x, {.axis = -1, .keepdims = true});
  return centred * rsqrt(mean(square(centred), {.axis = -1, .keepdims = true}) + 1e-5) * scale;
}

struct Block {
  Array attention_scale, query_key_value, attention_out;
  Array mlp_scale, up, down;
  int heads = 1;
  RAMIE_FIELDS(attention_scale, query_key_value, attention_out, mlp_scale, up, down, heads);

  Array attend(const Array& x) const {
    const auto length = x.shape(1);
    const auto head_width = x.shape(2) / heads;
    const auto qkv = unstack(matmul(x, query_key_value).reshape({-1, length, 3, heads, head_width}), 2);
    const Array scores = ramie::einsum("bqhd,bkhd->bhqk", {qkv[0], qkv[1]}) * (1 / std::sqrt(head_width));
    const Array causal = ramie::tril(ramie::ones({length, length}, ramie::bool_));
    const Array weights = ramie::nn::softmax(where(causal, scores, -INFINITY));
    return matmul(ramie::einsum("bhqk,bkhd->bqhd", {weights, qkv[2]}).reshape(x.shape()), attention_out);
  }

  Array operator()(Array x) const {
    x += attend(layer_norm(x, attention_scale));
    return x + matmul(ramie::nn::gelu(matmul(layer_norm(x, mlp_scale), up)), down);
  }
};

/// A decoder-only transformer whose embedding is also its output layer.
struct Transformer {
  Array embedding, positions;
  std::vector<Block> blocks;
  Array final_scale;
  RAMIE_FIELDS(embedding, positions, blocks, final_scale);

  static Transformer create(const Array& key, const Sizes& sizes, std::int64_t vocabulary) {
    const std::int64_t width = sizes.width;
    int drawn = 0;
    const auto weights = [&](std::int64_t rows, std::int64_t columns) {
      return 0.02 * ramie::random::normal(ramie::random::fold_in(key, drawn++), {rows, columns});
    };
    Transformer model{weights(vocabulary, width), weights(sizes.context, width), {}, ramie::ones({width})};
    for (int layer = 0; layer < sizes.layers; ++layer) {
      model.blocks.push_back({ramie::ones({width}), weights(width, 3 * width), weights(width, width),
                              ramie::ones({width}), weights(width, 4 * width), weights(4 * width, width), sizes.heads});
    }
    return model;
  }

  /// The logits of the next token, for tokens of shape [batch, context].
  Array operator()(const Array& tokens) const {
    Array x = embedding[tokens] + positions;
    for (const Block& block : blocks) x = block(x);
    return matmul(layer_norm(x, final_scale), transpose(embedding));
  }
};

/// The cross-entropy at each position of windows that are one token longer than the context.
inline Array losses(const Transformer& model, const Array& windows) {
  using ramie::Slice;
  const Array log_probabilities = ramie::nn::log_softmax(model(windows[{Slice{}, Slice{.stop = -1}}]));
  const Array targets = windows[{Slice{}, Slice{.start = 1}, ramie::newaxis}];
  return -squeeze(take_along_axis(log_probabilities, targets, {.axis = -1}), -1);
}

/// The floating-point operations in the matrix products of one training step, for one token.
inline double product_flops(const Sizes& sizes, std::int64_t vocabulary) {
  const double width = sizes.width;
  return 6 * width * (sizes.layers * (12 * width + 2.0 * sizes.context) + static_cast<double>(vocabulary));
}

}  // namespace char_lm
