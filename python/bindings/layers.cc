#include <nanobind/stl/tuple.h>
#include <ramie/inference.h>
#include <ramie/nn/attention.h>
#include <ramie/nn/losses.h>

#include "convert.h"

// The mathematics of the layers, their initialisers and the losses.

namespace ramie::python {
namespace {

using std::int64_t;
using X = const Operand&;
using Maybe = const std::optional<Array>&;
using Arrays = const std::vector<Array>&;
using Pairs = const std::optional<ExplicitPadding>&;

/// With no pairs, the padding is "same" or else "valid".
template <auto Apply>
Array convolve(X x, A weight, Maybe bias, S strides, Pairs pairs, bool same, S dilation, int64_t groups) {
  ConvOptions options{strides, same ? Padding::same : Padding::valid, dilation, {}, groups};
  if (pairs) options.padding = *pairs;
  return Apply(x, weight, bias, options);
}

void bind_initializers(nb::module_& m) {
  namespace init = nn::initializers;
  struct Initializer {
    nn::Initializer make;
  };
  const nb::class_<Initializer> initializer(m, "Initializer");
  define(
      m, "initialize",
      +[](const Initializer& how, A key, S shape, DType dtype) { return how.make(key, shape, dtype); });
  define(m, "constant_initializer", +[](A value) { return Initializer{init::constant(value)}; });
  define(m, "uniform_initializer", +[](double scale) { return Initializer{init::uniform(scale)}; });
  define(m, "normal_initializer", +[](double stddev) { return Initializer{init::normal(stddev)}; });
  define(
      m, "truncated_initializer", +[](double stddev, double lower, double upper) {
        return Initializer{init::truncated_normal(stddev, lower, upper)};
      });
  define(
      m, "orthogonal_initializer", +[](double scale, int64_t axis, bool delta) {
        return Initializer{(delta ? init::delta_orthogonal : init::orthogonal)(scale, axis)};
      });
  define(
      m, "variance_scaling", +[](double scale, int fan, int distribution, S in, S out, S batch) {
        return Initializer{init::variance_scaling(scale, static_cast<init::Fan>(fan),
                                                  static_cast<init::Distribution>(distribution), {in, out, batch})};
      });
}

void bind_parameters(nb::module_& m) {
  const auto drawing = [](nb::handle draw) {
    return [draw](const Shape& shape) {
      const Gil gil;
      return to_array(draw(from_shape(shape)));
    };
  };
  m.def("initial_weights", [=](int64_t inputs, int64_t outputs, nb::handle kernel, int64_t groups, nb::handle use_bias,
                               nb::handle dtype, nb::handle draw) {
    const auto made = released([&, sizes = to_shape(kernel), biased = from_python<bool>(use_bias, {}),
                                own = to_dtype(dtype), at = user_line()] {
      return detail::initial_weights(inputs, outputs, sizes, groups, biased, own, drawing(draw), at);
    });
    return std::pair{made.weight, made.bias};
  });
  m.def("initial_recurrent_weight", [=](int64_t hidden, int64_t gates, nb::handle draw) {
    return released([&] { return detail::initial_recurrent_weight(hidden, gates, drawing(draw)); });
  });
  define(
      m, "initial_affine", +[](int64_t features, bool use_scale, bool use_bias, DType dtype, At at) {
        const detail::ScaleAndBias made = detail::initial_affine(features, use_scale, use_bias, dtype, at);
        return std::pair{made.scale, made.bias};
      });
  define(
      m, "initial_moments", +[](int64_t features, DType dtype, At at) {
        const detail::Moments made = detail::initial_moments(features, dtype, at);
        return std::pair{made.mean, made.variance};
      });
}

void bind_inference(nb::module_& m) {
  define(
      m, "quantize", +[](X weight, int64_t bits, int64_t group) {
        const Quantized made = quantize(weight, {bits, group});
        return std::pair{made.values, made.scales};
      });
  define(
      m, "dequantize", +[](A values, A scales, int64_t rows, int64_t columns, int64_t bits, At at) {
        return dequantize({values, scales, rows, columns, bits}, at);
      });
  define(
      m, "quantized_matmul", +[](X x, A values, A scales, int64_t rows, int64_t columns, int64_t bits) {
        return quantized_matmul(x, {values, scales, rows, columns, bits});
      });
  define(m, "bucket_length", bucket_length);
  define(m, "pad_to_bucket", pad_to_bucket);
}

void bind_attention(nb::module_& m) {
  using Count = std::optional<int64_t>;
  using Real = std::optional<double>;
  define(m, "rotary", nn::rotary);
  define(
      m, "dot_product_attention", +[](X q, X k, X v, Maybe bias, Maybe mask, Real scale, bool causal) {
        return nn::dot_product_attention(q, k, v, {bias, mask, scale, causal});
      });
  define(
      m, "attention_sizes", +[](int64_t width, int64_t heads, Count kv_heads, Count head_width, At at) {
        const detail::AttentionSizes sizes = detail::attention_sizes(width, heads, kv_heads, head_width, at);
        return std::pair{sizes.kv_heads, sizes.head_width};
      });
  define(
      m, "empty_cache", +[](S sizes, A weight, S batch, int64_t capacity, At at) {
        const auto [keys, values, length] =
            detail::empty_cache({sizes[0], sizes[1], sizes[2]}, weight, batch, capacity, at);
        return std::vector{keys, values, length};
      });
  define(
      m, "multi_head",
      +[](X q, A k, A v, Maybe mask, Maybe key, double rate, S sizes, bool causal, Real base, Arrays cached) {
        detail::KeyValueCache cache;
        if (!cached.empty()) cache = {cached[0], cached[1], cached[2]};
        Array y = detail::multi_head(q, {k, v, mask, key, rate}, {sizes[0], sizes[1], sizes[2], causal, base},
                                     cached.empty() ? nullptr : &cache);
        return std::pair{std::move(y), cached.empty() ? cached : std::vector{cache.keys, cache.values, cache.length}};
      });
}

void bind_losses(nb::module_& m) {
  define(m, "squared_error", nn::squared_error);
  define(m, "l2_loss", nn::l2_loss);
  define(m, "huber_loss", nn::huber_loss);
  define(m, "hinge_loss", nn::hinge_loss);
  define(m, "cosine_distance", nn::cosine_distance);
  define(m, "sigmoid_binary_cross_entropy", nn::sigmoid_binary_cross_entropy);
  define(m, "softmax_cross_entropy", nn::softmax_cross_entropy);
  define(m, "softmax_cross_entropy_with_integer_labels", nn::softmax_cross_entropy_with_integer_labels);
  define(m, "kl_divergence", nn::kl_divergence);
}

}  // namespace

void bind_layers(nb::module_& m) {
  bind_initializers(m);
  bind_attention(m);
  bind_inference(m);
  bind_losses(m);
  define(m, "linear", detail::linear);
  define(m, "embed", detail::embed);
  bind_parameters(m);
  define(m, "conv_layer", convolve<detail::conv_layer>);
  define(m, "conv_transpose_layer", convolve<detail::conv_transpose_layer>);
  define(
      m, "layer_norm",
      +[](X x, Maybe scale, Maybe bias, double epsilon) { return detail::layer_norm(x, {scale, bias}, epsilon); });
  define(m, "rms_norm", +[](X x, Maybe scale, double epsilon) { return detail::rms_norm(x, {scale, {}}, epsilon); });
  define(
      m, "group_norm", +[](X x, Maybe scale, Maybe bias, double epsilon, int64_t groups) {
        return detail::group_norm(x, {scale, bias}, epsilon, groups);
      });
  define(
      m, "batch_norm",
      +[](X x, Maybe scale, Maybe bias, double epsilon, A mean, A variance, std::optional<double> momentum,
          const AxisNames& axes) {
        detail::Moments running{mean, variance};
        const Array y = detail::batch_norm(x, {scale, bias}, epsilon, running, momentum, axes);
        return std::tuple{y, running.mean, running.variance};
      });
  define(m, "require_rate", detail::require_rate);
  define(m, "dropout", detail::dropout);
  define(
      m, "lstm", +[](X gates, A weight, Arrays state) {
        const auto [outputs, last] = detail::lstm(gates, weight, state);
        return std::pair{last, outputs};
      });
  define(
      m, "gru", +[](X gates, A weight, A bias, Arrays state) {
        const auto [outputs, last] = detail::gru(gates, weight, bias, state);
        return std::pair{last, outputs};
      });
}

}  // namespace ramie::python
