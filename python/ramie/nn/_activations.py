"""Activations, as in `jax.nn`."""

from ramie import _core
from ramie._arguments import normalize_axis
from ramie._core import (
    Array,
    hard_sigmoid,
    hard_silu,
    hard_tanh,
    log1mexp,
    log_sigmoid,
    mish,
    relu,
    relu6,
    selu,
    silu,
    soft_sign,
    softplus,
    sparse_plus,
    tanh,
)
from ramie.numpy import asarray, ones_like
from ramie.scipy.special import logsumexp
from ramie.typing import ArrayLike, Axis, DTypeLike

__all__ = [
    "celu",
    "elu",
    "gelu",
    "glu",
    "hard_sigmoid",
    "hard_silu",
    "hard_swish",
    "hard_tanh",
    "identity",
    "leaky_relu",
    "log1mexp",
    "log_sigmoid",
    "log_softmax",
    "logmeanexp",
    "logsumexp",
    "mish",
    "one_hot",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "soft_sign",
    "softmax",
    "softplus",
    "sparse_plus",
    "sparse_sigmoid",
    "squareplus",
    "standardize",
    "swish",
    "tanh",
]  # fmt: skip

sigmoid = _core.logistic
swish = silu
hard_swish = hard_silu


def identity(x: ArrayLike) -> Array:
    """`x` itself."""
    return _core.to_array(x)


def sparse_sigmoid(x: ArrayLike) -> Array:
    """The slope of `sparse_plus`."""
    return (hard_tanh(x) + 1.0) / 2


def squareplus(x: ArrayLike, b: ArrayLike = 4) -> Array:
    """(x + sqrt(x * x + b)) / 2."""
    return _core.squareplus(x, b)


def logmeanexp(x: ArrayLike, axis: Axis = None, where: ArrayLike | None = None, keepdims: bool = False) -> Array:
    """log(mean(exp(x))), without overflow."""
    total = _core.logsumexp(x, axis, keepdims, where)
    return total - _core.log(_core.sum(ones_like(x, total.dtype), axis, keepdims, where))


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


def standardize(
    x: ArrayLike,
    axis: Axis = -1,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    epsilon: ArrayLike = 1e-5,
    where: ArrayLike | None = None,
    *,
    algorithm: str = "fast",
) -> Array:
    """`x` with mean 0 and variance 1 over the axes. Either algorithm is the stable one."""
    if mean is None and variance is None:
        return _core.standardize(x, axis, epsilon, where)
    centred = _core.subtract(x, _core.mean(x, axis, True, where) if mean is None else mean)
    spread = _core.mean(centred * centred, axis, True, where) if variance is None else variance
    return centred * _core.rsqrt(_core.add(spread, epsilon))


def one_hot(x: ArrayLike, num_classes: int, *, dtype: DTypeLike = None, axis: int = -1) -> Array:
    """A new axis with a one at each label. A label out of range gives all zeros."""
    rows = _core.one_hot(asarray(x), num_classes, dtype)
    return _core.moveaxis(rows, -1, normalize_axis(axis, rows.ndim))
