#pragma once

#include "ramie/array.h"

// Losses under Optax's names. None takes a mean over examples, and classes are the last axis. Predictions and targets
// must have one shape, since broadcasting [n] against [n, 1] is nearly always a mistake.

namespace ramie::nn {

Array squared_error(const Operand& predictions, const Operand& targets);
/// Half the squared error.
Array l2_loss(const Operand& predictions, const Operand& targets);
/// Quadratic up to `delta`, and then linear.
Array huber_loss(const Operand& predictions, const Operand& targets, double delta = 1);
/// For targets of -1 and 1.
Array hinge_loss(const Operand& predictions, const Operand& targets);
/// One less the cosine of the angle between vectors.
Array cosine_distance(const Operand& predictions, const Operand& targets);

Array sigmoid_binary_cross_entropy(const Operand& logits, const Operand& labels);
/// The labels are probabilities.
Array softmax_cross_entropy(const Operand& logits, const Operand& labels);
/// A label that is no class gives NaN.
Array softmax_cross_entropy_with_integer_labels(const Operand& logits, const Operand& labels);
Array kl_divergence(const Operand& log_predictions, const Operand& targets);

}  // namespace ramie::nn
