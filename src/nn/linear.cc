#include "ramie/nn/linear.h"

#include "ops/promotion.h"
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
  weight = Param(options.init(rng.next(), {inputs, outputs}, options.param_dtype));
  if (options.use_bias) bias = Param(zeros({outputs}, options.param_dtype));
}

Array Linear::operator()(const Operand& x) const { return detail::linear(x, weight, if_filled(bias)); }

Embedding::Embedding(int64_t rows, int64_t width, Rng& rng, const EmbeddingOptions& options, SourceLocation where) {
  const detail::Scope scope("Embedding", where);
  weight = Param(options.init(rng.next(), {rows, width}, options.param_dtype));
}

Array Embedding::operator()(const Operand& ids) const { return detail::embed(ids, weight); }
Array Embedding::attend(const Operand& x) const { return detail::linear(x, transpose(weight), {}); }

}  // namespace ramie::nn
