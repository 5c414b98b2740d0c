#pragma once

#include <optional>

#include "ramie/detail/function_ref.h"
#include "ramie/detail/variable.h"
#include "ramie/ops/convolution.h"
#include "ramie/sharding.h"

// The parameters and the mathematics of the layers, on plain arrays, for their classes in both languages.

namespace ramie::detail {

using MaybeArray = std::optional<Array>;

inline MaybeArray if_filled(const Variable& x) { return x.empty() ? MaybeArray() : MaybeArray(x); }

/// Makes the next weight, of this shape, with the layer's initialiser.
using Draw = FunctionRef<Array(const Shape&)>;

struct WeightAndBias {
  Array weight;
  MaybeArray bias;
};
/// A linear layer is a convolution with no axes in its kernel.
WeightAndBias initial_weights(std::int64_t inputs, std::int64_t outputs, const Shape& kernel, std::int64_t groups,
                              bool use_bias, DType dtype, Draw draw, SourceLocation where);
Array initial_recurrent_weight(std::int64_t hidden, std::int64_t gates, Draw draw);

Array linear(const Operand& x, const Array& weight, const MaybeArray& bias);
Array embed(const Operand& ids, const Array& weight);

Array conv_layer(const Operand& x, const Array& weight, const MaybeArray& bias, const ConvOptions& options);
Array conv_transpose_layer(const Operand& x, const Array& weight, const MaybeArray& bias, ConvOptions options);

/// What follows a normalisation.
struct ScaleAndBias {
  MaybeArray scale, bias;
};
ScaleAndBias initial_affine(std::int64_t features, bool use_scale, bool use_bias, DType dtype, SourceLocation where);
Array layer_norm(const Operand& x, const ScaleAndBias& affine, double epsilon);
Array rms_norm(const Operand& x, const ScaleAndBias& affine, double epsilon);
Array group_norm(const Operand& x, const ScaleAndBias& affine, double epsilon, std::int64_t groups);

struct Moments {
  Array mean, variance;
};
Moments initial_moments(std::int64_t features, DType dtype, SourceLocation where);
/// With a momentum it normalises by the batch, and updates `running`. Without one it normalises by `running`.
Array batch_norm(const Operand& x, const ScaleAndBias& affine, double epsilon, Moments& running,
                 std::optional<double> momentum, const AxisNames& axis_name);

void require_rate(double rate, SourceLocation where);
Array dropout(const Operand& x, const Array& key, double rate);

struct AttentionSizes {
  std::int64_t heads = 1, kv_heads = 1, head_width = 1;
  bool causal = false;
  std::optional<double> rotary_base = {};

  friend bool operator==(const AttentionSizes&, const AttentionSizes&) = default;
};
AttentionSizes attention_sizes(std::int64_t width, std::int64_t heads, std::optional<std::int64_t> kv_heads,
                               std::optional<std::int64_t> head_width, SourceLocation where);

struct KeyValueCache {
  Array keys, values;
  Array length;  ///< How many positions are filled.
};
/// `weight` is that of the keys, whose leading axes are those of a stack of layers.
KeyValueCache empty_cache(const AttentionSizes& sizes, const Array& weight, const Shape& batch, std::int64_t capacity,
                          SourceLocation where);

struct AttentionInputs {
  Array keys, values;
  MaybeArray mask = {};
  MaybeArray dropout_key = {};
  double dropout_rate = 0;
};
/// Attention between the projections, which are [..., length, heads * head_width]. It extends the cache, if there is
/// one.
Array multi_head(const Operand& queries, const AttentionInputs& inputs, const AttentionSizes& sizes,
                 KeyValueCache* cache);

/// A recurrent layer's outputs over [..., time, features], and its last state. `gates` are the inputs' projections.
struct Recurrence {
  Array outputs;
  std::vector<Array> state;
};
Recurrence lstm(const Operand& gates, const Array& weight, const std::vector<Array>& state);
Recurrence gru(const Operand& gates, const Array& weight, const Array& bias, const std::vector<Array>& state);

}  // namespace ramie::detail
