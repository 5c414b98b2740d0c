#include "ramie/nn/conv.h"

#include "core/ops/promotion.h"
#include "ramie/detail/layers.h"

namespace ramie::detail {

Array conv_layer(const Operand& x, const Array& weight, const MaybeArray& bias, const ConvOptions& options) {
  const Scope scope("Conv", x.where);
  const int64_t batch_rank = x.ndim() - (weight.ndim() - 1);
  if (batch_rank < 0) fail("{} has too few axes for the weight {}", type_name(x), type_name(weight));
  const Shape batch = part(x.shape(), 0, batch_rank);
  const Array y = conv(reshape(x, with_inserted(part(x.shape(), batch_rank), 0, product(batch))), weight, options);
  return reshape(bias ? y + *bias : y, joined({batch, part(y.shape(), 1)}));
}

Array conv_transpose_layer(const Operand& x, const Array& weight, const MaybeArray& bias, ConvOptions options) {
  const Scope scope("ConvTranspose", x.where);
  options.input_dilation = std::exchange(options.strides, {});
  if (const Padding* kind = std::get_if<Padding>(&options.padding)) {
    const auto entry = [](const Shape& list, size_t axis) { return axis < list.size() ? list[axis] : 1; };
    // "Same" multiplies a size by the stride, and "valid" undoes a valid convolution.
    ExplicitPadding pairs;
    for (int64_t axis = 0; axis < weight.ndim() - 2; ++axis) {
      const int64_t reach = (weight.shape(axis) - 1) * entry(options.dilation, axis) + 1;
      const int64_t stride = entry(options.input_dilation, axis);
      const int64_t total = reach + stride - 2 + (*kind == Padding::valid ? std::max<int64_t>(reach - stride, 0) : 0);
      const int64_t before = *kind == Padding::valid || stride >= reach ? reach - 1 : ceil_div(total, 2);
      pairs.emplace_back(before, total - before);
    }
    options.padding = pairs;
  }
  return conv_layer(x, weight, bias, options);
}

}  // namespace ramie::detail

namespace ramie::nn {

Conv::Conv(int64_t inputs, int64_t outputs, const Shape& kernel, Rng& rng, const ConvOptions& options,
           SourceLocation where)
    : strides(options.strides), padding(options.padding), dilation(options.dilation), groups(options.groups) {
  const detail::Scope scope("Conv", where);
  const auto draw = [&](const Shape& shape) { return options.init(rng.next(), shape, options.param_dtype); };
  const auto made =
      detail::initial_weights(inputs, outputs, kernel, groups, options.use_bias, options.param_dtype, draw, where);
  weight = Param(made.weight);
  if (made.bias) bias = Param(*made.bias);
}

Array Conv::operator()(const Operand& images) const {
  return detail::conv_layer(images, weight, if_filled(bias), {strides, padding, dilation, {}, groups});
}

Array ConvTranspose::operator()(const Operand& images) const {
  return detail::conv_transpose_layer(images, weight, if_filled(bias), {strides, padding, dilation, {}, groups});
}

}  // namespace ramie::nn
