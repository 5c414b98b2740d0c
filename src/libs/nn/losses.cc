#include "ramie/nn/losses.h"

#include <cmath>

#include "core/ops/promotion.h"

namespace ramie::nn {

using namespace detail;

namespace {

/// The targets, which may also be one number for all.
Array matched(const Array& predictions, const Array& targets) {
  if (targets.ndim() > 0 && predictions.shape() != targets.shape())
    fail("the predictions are {}, but the targets {}", type_name(predictions), type_name(targets));
  return targets;
}

/// The sum over classes of weight * log p, where a class of no weight counts for nothing even if it is impossible.
Array expected(const Array& weights, const Array& log_p) {
  return sum(weights * where((weights == 0) & isinf(log_p), 0, log_p), {-1});
}

}  // namespace

Array squared_error(const Operand& predictions, const Operand& targets) {
  const Scope scope("squared_error", predictions.where);
  return square(as_floating(predictions) - matched(predictions, targets));
}

Array l2_loss(const Operand& predictions, const Operand& targets) {
  const Scope scope("l2_loss", predictions.where);
  return 0.5 * squared_error(predictions, targets);
}

Array huber_loss(const Operand& predictions, const Operand& targets, double delta) {
  const Scope scope("huber_loss", predictions.where);
  const Array error = as_floating(predictions) - matched(predictions, targets);
  return where(abs(error) <= delta, 0.5 * square(error), delta * (abs(error) - 0.5 * delta));
}

Array hinge_loss(const Operand& predictions, const Operand& targets) {
  const Scope scope("hinge_loss", predictions.where);
  return maximum(0, 1 - predictions * matched(predictions, targets));
}

Array cosine_distance(const Operand& predictions, const Operand& targets) {
  const Scope scope("cosine_distance", predictions.where);
  const auto unit = [](const Array& x) { return x / vector_norm(x, {.axis = -1, .keepdims = true}); };
  return 1 - sum(unit(predictions) * unit(matched(predictions, targets)), {-1});
}

Array sigmoid_binary_cross_entropy(const Operand& logits, const Operand& labels) {
  const Scope scope("sigmoid_binary_cross_entropy", logits.where);
  const Array real = as_floating(logits);
  const Array share = astype(matched(logits, labels), real.dtype());
  return share * softplus(-real) + (1 - share) * softplus(real);
}

Array softmax_cross_entropy(const Operand& logits, const Operand& labels) {
  const Scope scope("softmax_cross_entropy", logits.where);
  return -expected(matched(logits, labels), log_softmax(logits));
}

Array softmax_cross_entropy_with_integer_labels(const Operand& logits, const Operand& labels) {
  const Scope scope("softmax_cross_entropy_with_integer_labels", logits.where);
  if (!is_integer(labels.dtype()) || logits.ndim() == 0 || labels.shape() != part(logits.shape(), 0, logits.ndim() - 1))
    fail("the logits {} need an integer label for each row, not {}", type_name(logits), type_name(labels));
  const Array chosen = squeeze(take_along_axis(log_softmax(logits), expand_dims(labels, -1), {.axis = -1}), -1);
  return where(labels < 0, NAN, -chosen);
}

Array kl_divergence(const Operand& log_predictions, const Operand& targets) {
  const Scope scope("kl_divergence", log_predictions.where);
  return sum(xlogy(matched(log_predictions, targets), targets), {-1}) - expected(targets, log_predictions);
}

}  // namespace ramie::nn
