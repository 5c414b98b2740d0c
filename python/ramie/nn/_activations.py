"""Activations, as in `jax.nn`."""

import math

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import normalize_axis
from ramie._core import (
    Array,
    hard_sigmoid,
    hard_silu,
    hard_tanh,
    log_sigmoid,
    mish,
    relu,
    relu6,
    selu,
    silu,
    soft_sign,
    softplus,
    tanh,
)
from ramie.numpy import asarray, mean
from ramie.scipy.special import logsumexp
from ramie.typing import ArrayLike, Axis, DTypeLike

__all__ = [
    "celu", "elu", "gelu", "glu", "hard_sigmoid", "hard_silu", "hard_swish", "hard_tanh", "leaky_relu", "log_sigmoid",
    "log_softmax", "logsumexp", "mish", "one_hot", "relu", "relu6", "selu", "sigmoid", "silu", "soft_sign", "softmax",
    "softplus", "standardize", "swish", "tanh",
]  # fmt: skip

sigmoid = _core.logistic
swish = silu
hard_swish = hard_silu


def leaky_relu(x: ArrayLike, negative_slope: ArrayLike = 0.01) -> Array:
    """`x` where it is not negative, and else `negative_slope * x`."""
    return _core.leaky_relu(x, negative_slope)


def elu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """`x` where it is positive, and else `alpha * (exp(x) - 1)`."""
    return _core.elu(x, alpha)


def celu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """`x` where it is positive, and else `alpha * (exp(x / alpha) - 1)`."""
    return _core.celu(x, alpha)


def gelu(x: ArrayLike, approximate: bool = True) -> Array:
    """`x` times the normal distribution function, or its approximation by tanh."""
    if isinstance(approximate, str):
        raise _core.Error(f"approximate is True or False, not {approximate!r}")
    return _core.gelu(x, approximate)


def glu(x: ArrayLike, axis: int = -1) -> Array:
    """The first half along an axis, times the sigmoid of the second."""
    return _core.glu(x, axis)


def _masked(x: ArrayLike, axis: Axis, where: ArrayLike) -> Array:
    """Scores of which those outside `where` have no weight, unless that is all: the NaN would reach the gradient."""
    scores = _core.where(where, x, -math.inf)
    return _core.where(_core.any(_core.broadcast_to(where, scores.shape), axis, True), scores, 0)


def softmax(x: ArrayLike, axis: Axis = -1, where: ArrayLike | None = None) -> Array:
    """exp(x), scaled to sum to 1 over the axes. Elements outside `where` give 0."""
    if where is None:
        return _core.softmax(x, axis)
    return _core.where(where, _core.softmax(_masked(x, axis, where), axis), 0)


def log_softmax(x: ArrayLike, axis: Axis = -1, where: ArrayLike | None = None) -> Array:
    """The logarithm of `softmax`, without its underflow."""
    if where is None:
        return _core.log_softmax(x, axis)
    return _core.where(where, _core.log_softmax(_masked(x, axis, where), axis), -math.inf)


def standardize(x: ArrayLike, axis: Axis = -1, *, epsilon: ArrayLike = 1e-5, where: ArrayLike | None = None) -> Array:
    """`x` with mean 0 and variance 1 over the axes."""
    centred = _core.subtract(x, mean(x, axis, keepdims=True, where=where))
    size = rnp.max(abs(centred), axis, keepdims=True, initial=_core.sqrt(epsilon), where=where)
    scale = _core.stop_gradient(size)  # So that no square overflows.
    unit = centred / scale
    return unit * _core.rsqrt(mean(unit * unit, axis, keepdims=True, where=where) + epsilon / scale / scale)


def one_hot(x: ArrayLike, num_classes: int, *, dtype: DTypeLike = None, axis: int = -1) -> Array:
    """A new axis with a one at each label. A label out of range gives all zeros."""
    rows = _core.one_hot(asarray(x), num_classes, dtype)
    return _core.moveaxis(rows, -1, normalize_axis(axis, rows.ndim))
