"""Special functions."""

import math

from ramie import _core
from ramie._core import Array, digamma, erf, erfc, erfinv, i0, logit, polygamma, xlogy
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike, Axis

__all__ = [
    "betaln", "digamma", "entr", "erf", "erfc", "erfinv", "expit", "gammaln", "i0", "log_softmax", "logit", "logsumexp",
    "ndtr", "polygamma", "softmax", "xlog1py", "xlogy",
]  # fmt: skip

expit = _core.logistic
gammaln = _core.lgamma


def logsumexp(
    a: ArrayLike,
    axis: Axis = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    """log(sum(b * exp(a))), without overflow."""
    if b is None:
        return _core.logsumexp(a, axis, keepdims, where)
    is_chosen = _core.not_equal(b, 0) if where is None else _core.logical_and(b, where)
    x = _core.where(is_chosen, as_float(a), -math.inf)
    shift = _core.stop_gradient(_core.logsumexp(x, axis, True))
    shift = _core.where(_core.isfinite(shift), shift, 0)
    total = _core.sum(_core.exp(x - shift) * b, axis, keepdims)
    is_empty = total == 0  # Its slope is 0, rather than NaN.
    return _core.where(is_empty, -math.inf, _core.log(_core.where(is_empty, 1, total))) + shift.reshape(total.shape)


def softmax(x: ArrayLike, /, *, axis: Axis = None) -> Array:
    """exp(x), scaled to sum to 1 over the axes: by default, all."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, /, *, axis: Axis = None) -> Array:
    """The logarithm of `softmax`."""
    return _core.log_softmax(x, axis)


def betaln(a: ArrayLike, b: ArrayLike) -> Array:
    """The logarithm of the beta function."""
    total = as_float(_core.add(a, b))
    x, y = _core.astype(a, "float64"), _core.astype(b, "float64")  # The terms cancel.
    return _core.with_dtype(gammaln(x) + gammaln(y) - gammaln(x + y), total.dtype, total.weak_type)


def ndtr(x: ArrayLike) -> Array:
    """The standard normal distribution function."""
    return 0.5 * erfc(as_float(x) * -math.sqrt(0.5))


def entr(x: ArrayLike) -> Array:
    """-x log(x), which is 0 at 0 and minus infinity below."""
    return _core.where(_core.less(x, 0), -math.inf, -xlogy(x, x))


def xlog1py(x: ArrayLike, y: ArrayLike) -> Array:
    """x * log1p(y), but 0 where x is 0."""
    unused = _core.equal(x, 0) & (_core.less_equal(as_float(y), -1) | _core.isinf(y))
    return _core.log1p(_core.where(unused, 0, y)) * x
