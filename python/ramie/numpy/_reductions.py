"""Reductions, running totals and statistics."""

from collections.abc import Callable

import numpy as np

from ramie import _core
from ramie._arguments import choose, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray, operand
from ramie.numpy._layout import concatenate
from ramie.typing import ArrayLike, Axis, DTypeLike

Optional = ArrayLike | None


def sum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """The sum over the axes. Half types accumulate in float32, and narrow integers in the default type."""
    refuse(out=out)
    return asarray(_core.sum(operand(a, dtype), axis, keepdims, where, initial), dtype)


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """The product over the axes."""
    refuse(out=out)
    return asarray(_core.prod(operand(a, dtype), axis, keepdims, where, initial), dtype)


def max(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """The greatest element over the axes, or NaN if any is."""
    refuse(out=out)
    return _core.max(a, axis, keepdims, where, initial)


def min(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """The least element over the axes, or NaN if any is."""
    refuse(out=out)
    return _core.min(a, axis, keepdims, where, initial)


def ptp(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    return _core.max(a, axis, keepdims) - _core.min(a, axis, keepdims)


def all(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: Optional = None) -> Array:
    """Whether every element over the axes is nonzero."""
    refuse(out=out)
    return _core.all(a, axis, keepdims, where)


def any(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: Optional = None) -> Array:
    """Whether any element over the axes is nonzero."""
    refuse(out=out)
    return _core.any(a, axis, keepdims, where)


def count_nonzero(a: ArrayLike, axis: Axis = None, keepdims: bool = False) -> Array:
    """How many elements over the axes are nonzero."""
    return _core.sum(_core.astype(a, bool), axis, keepdims)


def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: Optional = None,
) -> Array:
    """The mean over the axes."""
    refuse(out=out)
    return asarray(_core.mean(operand(a, dtype), axis, keepdims, where), dtype)


def _degrees_lost(ddof: float, correction: float | None) -> float:
    refuse(ddof=ddof if ddof and correction is not None else None)
    return ddof if correction is None else correction


def var(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Optional = None,
    correction: float | None = None,
) -> Array:
    """The variance over the axes. The divisor is the count less `ddof`, or less `correction`."""
    refuse(out=out)
    return _core.var(operand(a, dtype), axis, keepdims, _degrees_lost(ddof, correction), where)


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Optional = None,
    correction: float | None = None,
) -> Array:
    """The square root of `var`."""
    refuse(out=out)
    return _core.stddev(operand(a, dtype), axis, keepdims, _degrees_lost(ddof, correction), where)


def average(a: ArrayLike, axis: Axis = None, weights: Optional = None, *, keepdims: bool = False) -> Array:
    """The weighted mean. The weights have the shape of `a`, or the sizes of the axes."""
    return _core.mean(a, axis, keepdims) if weights is None else _core.average(a, weights, axis, keepdims)


def nansum(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`sum`, of the elements that are not NaN."""
    return _core.nansum(a, axis, keepdims)


def nanmean(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`mean`, of the elements that are not NaN."""
    return _core.nanmean(a, axis, keepdims)


def nanmax(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`max`, of the elements that are not NaN."""
    return _core.nanmax(a, axis, keepdims)


def nanmin(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`min`, of the elements that are not NaN."""
    return _core.nanmin(a, axis, keepdims)


def argmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool | None = None) -> Array:
    """The position of the first greatest element, or of the first NaN."""
    return _core.argmax(a, axis, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool | None = None) -> Array:
    """The position of the first least element, or of the first NaN."""
    return _core.argmin(a, axis, keepdims)


def quantile(a: ArrayLike, q: ArrayLike, axis: Axis = None, *, method: str = "linear", keepdims: bool = False) -> Array:
    """The values below which the fractions `q` of the elements lie."""
    return choose("method", method, {"linear": _core.quantile})(a, q, axis, keepdims)


def percentile(
    a: ArrayLike, q: ArrayLike, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`quantile`, with `q` in hundredths."""
    return quantile(a, _core.astype(q, np.float64) / 100, axis, method=method, keepdims=keepdims)


def median(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The middle value."""
    return quantile(a, 0.5, axis, keepdims=keepdims)


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Running sums along an axis: by default, of all the elements."""
    return asarray(_core.cumsum(operand(a, dtype), axis, False), dtype)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Running products along an axis: by default, of all the elements."""
    return asarray(_core.cumprod(operand(a, dtype), axis, False), dtype)


def _running(
    scan: Callable[..., Array], start: int, x: Array, axis: int | None, dtype: DTypeLike, include_initial: bool
) -> Array:
    if axis is None and x.ndim != 1:
        raise _core.Error(f"an array of shape {x.shape} needs an axis")
    totals = scan(x, axis or 0, dtype)
    widths = [(int(include_initial and i == (axis or 0) % x.ndim), 0, 0) for i in range(x.ndim)]
    return _core.pad(totals, widths, start)


def cumulative_sum(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """Running sums, in the dtype of `sum`, and from 0 if asked."""
    x = to_array(x)
    return _running(cumsum, 0, x, axis, dtype or sum(asarray(0, x.dtype)).dtype, include_initial)


def cumulative_prod(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """Running products, in the dtype of `prod`, and from 1 if asked."""
    x = to_array(x)
    return _running(cumprod, 1, x, axis, dtype or prod(asarray(0, x.dtype)).dtype, include_initial)


def diff(a: ArrayLike, n: int = 1, axis: int = -1, prepend: Optional = None, append: Optional = None) -> Array:
    """The differences of neighbours along an axis, taken `n` times."""
    x = to_array(a)
    if n < 0:
        raise _core.Error(f"n={n} must not be negative")
    if n > 0 and (prepend is not None or append is not None):
        edge = _core.any(x, axis, True).shape
        parts = [to_array(part) for part in (prepend, x, append) if part is not None]
        x = concatenate([part if part.ndim else _core.broadcast_to(part, edge) for part in parts], axis)
    for _ in range(n):
        x = _core.diff(x, axis)
    return x


def bincount(x: ArrayLike, weights: Optional = None, minlength: int = 0, *, length: int | None = None) -> Array:
    """How often each number occurs, or the sum of its weights. Under a transform it needs `length`."""
    return _core.bincount(x, weights, length, minlength)
