"""Losses under Optax's names. None takes a mean, classes are the last axis, and shapes must match."""

from ramie import _core
from ramie._core import Array
from ramie.typing import ArrayLike


def squared_error(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """The square of each difference."""
    return _core.squared_error(predictions, targets)


def l2_loss(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """Half the squared error."""
    return _core.l2_loss(predictions, targets)


def hinge_loss(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """For targets of -1 and 1."""
    return _core.hinge_loss(predictions, targets)


def cosine_distance(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """One less the cosine of the angle between vectors."""
    return _core.cosine_distance(predictions, targets)


def sigmoid_binary_cross_entropy(logits: ArrayLike, labels: ArrayLike) -> Array:
    """For labels from 0 to 1."""
    return _core.sigmoid_binary_cross_entropy(logits, labels)


def softmax_cross_entropy(logits: ArrayLike, labels: ArrayLike) -> Array:
    """For labels that are probabilities."""
    return _core.softmax_cross_entropy(logits, labels)


def softmax_cross_entropy_with_integer_labels(logits: ArrayLike, labels: ArrayLike) -> Array:
    """A label that is no class gives NaN."""
    return _core.softmax_cross_entropy_with_integer_labels(logits, labels)


def kl_divergence(log_predictions: ArrayLike, targets: ArrayLike) -> Array:
    """The divergence of the predictions from the targets."""
    return _core.kl_divergence(log_predictions, targets)


def huber_loss(predictions: ArrayLike, targets: ArrayLike, *, delta: float = 1.0) -> Array:
    """Quadratic up to `delta`, and then linear."""
    return _core.huber_loss(predictions, targets, delta)
