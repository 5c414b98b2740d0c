#include "ramie/nn/linear.h"

#include "core/ops/promotion.h"
#include "ramie/detail/layers.h"

namespace ramie::detail {
namespace {

void require_one_layer(const Array& weight) {
  if (!weight.defined())
    fail("the weight is empty; construct the layer with its sizes, or merge the module's parts first");
  if (weight.ndim() != 2)
    fail("the weight is {}, not a matrix; call a stack through nn::scan or nn::vmap", type_name(weight));
}

}  // namespace

WeightAndBias initial_weights(int64_t inputs, int64_t outputs, const Shape& kernel, int64_t groups, bool use_bias,
                              DType dtype, Draw draw, SourceLocation where) {
  if (groups < 1 || inputs % groups != 0 || outputs % groups != 0) {
    const Scope scope("Conv", where);
    fail("{} inputs and {} outputs do not divide into {} groups", inputs, outputs, groups);
  }
  return {draw(joined({kernel, Shape{inputs / groups, outputs}})),
          use_bias ? zeros({outputs}, dtype, where) : MaybeArray()};
}

Array linear(const Operand& x, const Array& weight, const MaybeArray& bias) {
  const Scope scope("Linear", x.where);
  require_one_layer(weight);
  return bias ? matmul(x, weight) + *bias : matmul(x, weight);
}

Array embed(const Operand& ids, const Array& weight) {
  const Scope scope("Embedding", ids.where);
  require_one_layer(weight);
  return take(weight, ids, {.axis = 0});
}

}  // namespace ramie::detail

namespace ramie::nn {

Linear::Linear(int64_t inputs, int64_t outputs, Rng& rng, const LinearOptions& options, SourceLocation where) {
  const detail::Scope scope("Linear", where);
  const auto draw = [&](const Shape& shape) { return options.init(rng.next(), shape, options.param_dtype); };
  const auto made = detail::initial_weights(inputs, outputs, {}, 1, options.use_bias, options.param_dtype, draw, where);
  weight = Param(made.weight);
  if (made.bias) bias = Param(*made.bias);
}

Array Linear::operator()(const Operand& x) const { return detail::linear(x, weight, if_filled(bias)); }

Embedding::Embedding(int64_t rows, int64_t width, Rng& rng, const EmbeddingOptions& options, SourceLocation where) {
  const detail::Scope scope("Embedding", where);
  weight = Param(options.init(rng.next(), {rows, width}, options.param_dtype));
}

Array Embedding::operator()(const Operand& ids) const { return detail::embed(ids, weight); }
Array Embedding::attend(const Operand& x) const { return detail::linear(x, transpose(weight), {}); }

}  // namespace ramie::nn
