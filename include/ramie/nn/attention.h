#pragma once

#include <optional>

#include "ramie/detail/layers.h"
#include "ramie/nn/dropout.h"
#include "ramie/nn/linear.h"
#include "ramie/nn/module.h"

namespace ramie::nn {

struct DotProductOptions {
  /// Both broadcast to [..., heads, queries, keys]. The mask is true where a query may look.
  std::optional<Array> bias = {}, mask = {};
  std::optional<double> scale = {};  ///< By default 1 / sqrt(width).
  bool is_causal = false;
};

/// softmax(Q K' * scale + bias) V, for operands of [..., length, heads, width]. The keys and values may have fewer
/// heads, each of which then serves a group of the queries'.
Array dot_product_attention(const Operand& query, const Operand& key, const Operand& value,
                            const DotProductOptions& options = {});

/// Rotary positions for x of [..., length, heads, width]: element i of each half of the width is turned by the angle
/// position / base^(2i / width). The positions are [..., length].
Array rotary(const Operand& x, const Operand& positions, double base = 10000);

struct AttentionOptions {
  std::optional<std::int64_t> kv_heads = {};    ///< Fewer than the heads, for grouped queries.
  std::optional<std::int64_t> head_width = {};  ///< By default, the width over the heads.
  bool causal = false;
  std::optional<double> rotary_base = {};  ///< Turns rotary positions on.
  double dropout = 0;                      ///< Of the attention weights.
  LinearOptions linear = {};
};

/// What one call may take beside its input.
struct AttendTo {
  std::optional<Array> context = {};  ///< What keys and values are made of. By default, the input.
  std::optional<Array> mask = {};     ///< As for `dot_product_attention`.
  RAMIE_FIELDS(context, mask);
};

/// Attention over [..., length, width].
struct MultiHeadAttention {
  /// The keys and values so far, in the collection "cache". It is empty unless the layer is decoding.
  struct Cache {
    State keys{std::nullopt, "cache"}, values{std::nullopt, "cache"}, length{std::nullopt, "cache"};
    RAMIE_FIELDS(keys, values, length);
  };

  MultiHeadAttention() = default;
  MultiHeadAttention(std::int64_t width, std::int64_t heads, Rng& rng, const AttentionOptions& options = {},
                     SourceLocation where = {});
  Array operator()(const Operand& x, const AttendTo& to = {});
  /// See `nn::start_decoding`. It does nothing unless the layer is causal.
  void start_decoding(const Shape& batch, std::int64_t capacity, SourceLocation where = {});

  detail::AttentionSizes sizes;
  Linear query, key, value, out;
  Dropout dropout;
  Cache cache;
  RAMIE_FIELDS(sizes, query, key, value, out, dropout, cache);
};

/// Gives each causal attention layer an empty cache, for inputs with these batch axes. A call then takes only the new
/// positions, and going past the capacity is an error.
template <class M>
void start_decoding(M& module, const Shape& batch, std::int64_t capacity, SourceLocation where = {}) {
  for_each<MultiHeadAttention>(module,
                               [&](MultiHeadAttention& layer) { layer.start_decoding(batch, capacity, where); });
}

template <class M>
void stop_decoding(M& module) {
  for_each<MultiHeadAttention>(module, [](MultiHeadAttention& layer) { layer.cache = {}; });
}

}  // namespace ramie::nn
