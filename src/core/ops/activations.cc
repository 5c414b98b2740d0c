#include <numbers>

#include "core/ops/scaling.h"

// At a seam each function takes one of its smooth pieces whole, through `where`, so derivatives of every order are
// right.

namespace ramie::nn {

using namespace detail;

namespace {

/// x less its greatest element along the axes, in the dtype that sums use.
Array shifted(const Array& x, const Axes& axis) {
  const Array wide = widened(x);
  return x.size() == 0 ? wide : wide - max(stop_gradient(wide), {axis, true});
}

/// Those outside the mask have no weight, unless that is all of them: the NaN would reach the gradient.
Array scores_within(const Array& x, const Axes& axis, const Array& mask) {
  const Array scores = where(mask, x, -HUGE_VAL);
  return where(any(broadcast_to(mask, scores.shape()), {axis, true}), scores, 0);
}

}  // namespace

Array relu(const Operand& x) {
  const Scope scope("relu", x.where);
  return fused({x}, [&] { return where(x <= 0, 0, x); });
}

Array relu6(const Operand& x) {
  const Scope scope("relu6", x.where);
  return fused({x}, [&] { return where(x >= 6, 6, relu(x)); });
}

Array leaky_relu(const Operand& x, const Operand& slope) {
  const Scope scope("leaky_relu", x.where);
  return fused({x}, [&] { return where(x >= 0, x, slope * x); });
}

Array elu(const Operand& x, const Operand& alpha) {
  const Scope scope("elu", x.where);
  return fused({x}, [&] {
    return where(x > 0, x, alpha * expm1(where(x > 0, 0, x)));  // The inner one keeps an overflow out of the gradient.
  });
}

Array celu(const Operand& x, const Operand& alpha) {
  const Scope scope("celu", x.where);
  return fused({x}, [&] { return where(x > 0, x, alpha * expm1(where(x > 0, 0, x) / alpha)); });
}

Array selu(const Operand& x) {
  const Scope scope("selu", x.where);
  return fused({x}, [&] { return 1.0507009873554805 * elu(x, 1.6732632423543772); });
}

namespace {

/// `x` times a gate that closes as it falls. At minus infinity that is 0, and not NaN.
Array gated(const Array& x, const Array& gate) { return where(x == -HUGE_VAL, 0, x) * gate; }

}  // namespace

Array gelu(const Operand& x) { return gelu(x, {}); }

Array gelu(const Operand& x, const GeluOptions& options) {
  const Scope scope("gelu", x.where);
  return fused({x}, [&] {
    const Array real = as_floating(x);
    if (!options.approximate) return gated(real, 0.5 * erfc(real * (-1 / std::numbers::sqrt2)));
    const Array near =
        where(abs(real) < 30, real, 30 * sign(stop_gradient(real)));  // Or the slope of the cube overflows.
    // (1 + tanh u) / 2 is logistic(2u), which is cheaper, and exact in the lower tail.
    constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return gated(real, logistic(near * (kScale + kScale * 0.044715 * square(near))));
  });
}

Array sigmoid(const Operand& x) { return logistic(x); }

Array log_sigmoid(const Operand& x) {
  const Scope scope("log_sigmoid", x.where);
  return fused({x}, [&] { return -softplus(-as_floating(x)); });
}

Array silu(const Operand& x) {
  const Scope scope("silu", x.where);
  return fused({x}, [&] { return gated(x, logistic(x)); });
}

Array softplus(const Operand& x) {
  const Scope scope("softplus", x.where);
  return logaddexp(x, 0);
}

Array soft_sign(const Operand& x) {
  const Scope scope("soft_sign", x.where);
  return fused({x}, [&] {
    const Array real = as_floating(x);
    const Array near = where(abs(real) < 1, real, 0);  // Further out, the quotient's slope cancels.
    return where(abs(real) < 1, near / (abs(near) + 1), sign(real) * (1 - 1 / (abs(real) + 1)));
  });
}

Array squareplus(const Operand& x, const Operand& b) {
  const Scope scope("squareplus", x.where);
  return fused({x}, [&] {
    const Array finite = where(isinf(x), 0, x), larger = (hypot(finite, sqrt(b)) + abs(finite)) / 2;
    return where(isinf(x), relu(x), where(x < 0, b / 4 / larger, larger));  // Below zero the sum would cancel.
  });
}

Array sparse_plus(const Operand& x) {
  const Scope scope("sparse_plus", x.where);
  return fused({x}, [&] { return where(x >= 1, x, square(where(x >= 1, 1, where(x <= -1, -1, x)) + 1.0) / 4); });
}

Array mish(const Operand& x) {
  const Scope scope("mish", x.where);
  return fused({x}, [&] { return gated(x, tanh(softplus(x))); });
}

Array hard_tanh(const Operand& x) {
  const Scope scope("hard_tanh", x.where);
  return fused({x}, [&] { return where(x > 1, 1, is_unsigned(x.dtype()) ? Array(x) : where(x < -1, -1, x)); });
}

Array hard_sigmoid(const Operand& x) {
  const Scope scope("hard_sigmoid", x.where);
  return fused({x}, [&] { return relu6(x + 3.0) / 6; });
}

Array hard_silu(const Operand& x) {
  const Scope scope("hard_silu", x.where);
  return fused({x}, [&] { return gated(x, hard_sigmoid(x)); });
}

Array glu(const Operand& x, int64_t axis) {
  const Scope scope("glu", x.where);
  const std::vector<Array> halves = split(x, 2, axis);
  return halves[0] * logistic(halves[1]);
}

Array softmax(const Operand& x, const Axes& axis, const std::optional<Array>& where) {
  const Scope scope("softmax", x.where);
  return fused({x}, [&] {
    if (where) return ramie::where(*where, softmax(scores_within(x, axis, *where), axis), 0);
    const Array real = as_floating(x);
    const Array weights = exp(shifted(real, axis));
    return narrowed(weights / sum(weights, {axis, true}), weak_dtype(real));
  });
}

Array log_softmax(const Operand& x, const Axes& axis, const std::optional<Array>& where) {
  const Scope scope("log_softmax", x.where);
  return fused({x}, [&] {
    if (where) return ramie::where(*where, log_softmax(scores_within(x, axis, *where), axis), -HUGE_VAL);
    const Array real = as_floating(x);
    const Array scores = shifted(real, axis);
    return narrowed(scores - log(sum(exp(scores), {axis, true})), weak_dtype(real));
  });
}

Array standardize(const Operand& x, const StandardizeOptions& options) {
  const Scope scope("standardize", x.where);
  const Array real = as_floating(x);
  return narrowed(standardized(widened(real), options.axis, options.epsilon, options.where), weak_dtype(real));
}

Array one_hot(const Operand& labels, int64_t classes, std::optional<DType> dtype) {
  const Scope scope("one_hot", labels.where);
  return astype(expand_dims(labels, -1) == iota(index_dtype(classes), classes), dtype.value_or(default_float()));
}

}  // namespace ramie::nn
