#pragma once

#include <optional>

#include "ramie/ops/layout.h"

namespace ramie::nn {

/// Its derivative at 0 is 0.
Array relu(const Operand& x);
Array relu6(const Operand& x);
Array leaky_relu(const Operand& x, const Operand& slope = 0.01);
Array elu(const Operand& x, const Operand& alpha = 1.0);
Array celu(const Operand& x, const Operand& alpha = 1.0);
Array selu(const Operand& x);

struct GeluOptions {
  bool approximate = true;  ///< By tanh rather than erf.
};
Array gelu(const Operand& x);
Array gelu(const Operand& x, const GeluOptions& options);

Array sigmoid(const Operand& x);
Array log_sigmoid(const Operand& x);
Array silu(const Operand& x);
Array softplus(const Operand& x);
Array soft_sign(const Operand& x);
Array squareplus(const Operand& x, const Operand& b = 4);
Array sparse_plus(const Operand& x);
Array mish(const Operand& x);
Array hard_tanh(const Operand& x);
Array hard_sigmoid(const Operand& x);
Array hard_silu(const Operand& x);
/// The first half along an axis, times the sigmoid of the second.
Array glu(const Operand& x, std::int64_t axis = -1);

/// Elements outside `where` have no weight.
Array softmax(const Operand& x, const Axes& axis = -1, const std::optional<Array>& where = {});
Array log_softmax(const Operand& x, const Axes& axis = -1, const std::optional<Array>& where = {});

struct StandardizeOptions {
  Axes axis = -1;
  Array epsilon = 1e-5;
  std::optional<Array> where = {};  ///< The elements that the statistics are of.
};

/// x with mean 0 and variance 1 over the axes.
Array standardize(const Operand& x, const StandardizeOptions& options = {});

/// A new last axis with a one at each label. A label out of range gives all zeros.
Array one_hot(const Operand& labels, std::int64_t classes, std::optional<DType> dtype = {});

}  // namespace ramie::nn
