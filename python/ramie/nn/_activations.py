"""Activations, as in `jax.nn`."""

from ramie import _core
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
from ramie.numpy import asarray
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


def softmax(x: ArrayLike, axis: Axis = -1, where: ArrayLike | None = None) -> Array:
    """exp(x), scaled to sum to 1 over the axes. Elements outside `where` give 0."""
    return _core.softmax(x, axis, where)


def log_softmax(x: ArrayLike, axis: Axis = -1, where: ArrayLike | None = None) -> Array:
    """The logarithm of `softmax`, without its underflow."""
    return _core.log_softmax(x, axis, where)


def standardize(x: ArrayLike, axis: Axis = -1, *, epsilon: ArrayLike = 1e-5, where: ArrayLike | None = None) -> Array:
    """`x` with mean 0 and variance 1 over the axes."""
    return _core.standardize(x, axis, epsilon, where)


def one_hot(x: ArrayLike, num_classes: int, *, dtype: DTypeLike = None, axis: int = -1) -> Array:
    """A new axis with a one at each label. A label out of range gives all zeros."""
    rows = _core.one_hot(asarray(x), num_classes, dtype)
    return _core.moveaxis(rows, -1, normalize_axis(axis, rows.ndim))
