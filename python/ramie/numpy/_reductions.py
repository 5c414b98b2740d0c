"""Reductions, running totals and statistics."""

import math
from collections.abc import Callable

import numpy as np

from ramie import _core, _dtypes
from ramie._arguments import choose, normalize_axis, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray, full_like, operand
from ramie.numpy._elementwise import as_float
from ramie.numpy._layout import concatenate, ravel
from ramie.typing import ArrayLike, Axis, DTypeLike

Optional = ArrayLike | None


def _masked(a: ArrayLike, where: Optional, filler: ArrayLike, dtype: DTypeLike = None) -> Array:
    x = operand(a, dtype)
    return x if where is None else _core.where(where, x, _core.with_dtype(filler, x.dtype, x.weak_type))


def _count(x: Array, axis: Axis, keepdims: bool, where: ArrayLike) -> Array:
    return _core.sum(_core.broadcast_to(_core.astype(where, bool), x.shape), axis, keepdims)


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
    total = asarray(_core.sum(_masked(a, where, 0, dtype), axis, keepdims), dtype)
    return total if initial is None else total + asarray(initial, total.dtype)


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
    total = asarray(_core.prod(_masked(a, where, 1, dtype), axis, keepdims), dtype)
    return total if initial is None else total * asarray(initial, total.dtype)


def _extreme(
    reduce: Callable[..., Array],
    combine: Callable[..., Array],
    a: ArrayLike,
    axis: Axis,
    keepdims: bool,
    initial: Optional,
    where: Optional,
) -> Array:
    if initial is None:
        if where is not None:
            raise _core.Error("max and min need `initial` to use `where`")
        return reduce(a, axis, keepdims)
    x = _masked(a, where, initial)
    start = _core.astype(initial, x.dtype)
    return (
        combine(reduce(x, axis, keepdims), start) if x.size else full_like(_core.any(x, axis, keepdims), start, x.dtype)
    )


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
    return _extreme(_core.max, _core.maximum, a, axis, keepdims, initial, where)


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
    return _extreme(_core.min, _core.minimum, a, axis, keepdims, initial, where)


def ptp(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    return _core.max(a, axis, keepdims) - _core.min(a, axis, keepdims)


def all(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: Optional = None) -> Array:
    """Whether every element over the axes is nonzero."""
    refuse(out=out)
    return _core.all(_masked(a, where, True), axis, keepdims)


def any(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: Optional = None) -> Array:
    """Whether any element over the axes is nonzero."""
    refuse(out=out)
    return _core.any(_masked(a, where, False), axis, keepdims)


def count_nonzero(a: ArrayLike, axis: Axis = None, keepdims: bool = False) -> Array:
    """How many elements over the axes are nonzero."""
    return _core.sum(_core.astype(a, bool), axis, keepdims)


def _wide(x: Array) -> Array:
    return _core.astype(x, np.float32) if x.dtype.itemsize == 2 else x


def _share(x: Array, power: int = 1) -> float:
    """A factor for the elements that changes no rounding, and keeps the sum of that power of them in range."""
    return 2.0 ** -math.ceil(x.size.bit_length() / power)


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
    x = as_float(_masked(a, where, 0, dtype))
    if where is None:
        return asarray(_core.mean(x, axis, keepdims), dtype)
    share = _share(x)
    total = _core.sum(_wide(x) * share, axis, keepdims)
    return asarray(total / _count(x, axis, keepdims, where) / share, dtype or x.dtype)


def _degrees_lost(ddof: float, correction: float | None) -> float:
    refuse(ddof=ddof if ddof and correction is not None else None)
    return ddof if correction is None else correction


def _deviations(x: Array, axis: Axis, where: ArrayLike) -> Array:
    return _core.where(where, _wide(x) - mean(_wide(x), axis, keepdims=True, where=where), 0)


def _divisor(x: Array, axis: Axis, keepdims: bool, where: ArrayLike, lost: float) -> Array:
    count = _core.astype(_count(x, axis, keepdims, where), _wide(x).dtype) - lost
    return _core.where(count > 0, count, math.nan)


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
    x, lost = as_float(_masked(a, where, 0, dtype)), _degrees_lost(ddof, correction)
    if where is None:
        return _core.var(x, axis, keepdims, lost)
    share = _share(x, 2)
    squares = sum((_deviations(x, axis, where) * share) ** 2, axis, keepdims=keepdims)
    return _core.astype(squares / _divisor(x, axis, keepdims, where, lost) / share**2, x.dtype)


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
    x, lost = as_float(_masked(a, where, 0, dtype)), _degrees_lost(ddof, correction)
    if where is None:
        return _core.stddev(x, axis, keepdims, lost)
    share = _share(x, 2)
    length = _core.vector_norm(_deviations(x, axis, where) * share, 2, axis, keepdims)
    return _core.astype(length / _core.sqrt(_divisor(x, axis, keepdims, where, lost)) / share, x.dtype)


def average(a: ArrayLike, axis: Axis = None, weights: Optional = None, *, keepdims: bool = False) -> Array:
    """The weighted mean. The weights have the shape of `a`, or the sizes of the axes."""
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    x, w = as_float(a), to_array(weights)
    if w.shape != x.shape:
        axes = [normalize_axis(i, x.ndim) for i in (() if axis is None else np.atleast_1d(axis).tolist())]
        if not axes or w.shape != tuple(x.shape[i] for i in axes):
            raise _core.Error(f"weights of shape {w.shape} do not match shape {x.shape} along axis {axis}")
        w = w.transpose(np.argsort(axes).tolist()).reshape([n if i in axes else 1 for i, n in enumerate(x.shape)])
        w = _core.broadcast_to(w, x.shape)
    dtype = _core.result_type([x, w])[0]
    w = _wide(_core.astype(w, dtype))
    total = _core.stop_gradient(sum(abs(w), axis, keepdims=True))
    shares = w * _core.exp2(-_core.ceil(_core.log2(total)))  # So that no product overflows.
    return _core.astype(sum(x * shares, axis, keepdims=keepdims) / sum(shares, axis, keepdims=keepdims), dtype)


def nansum(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`sum`, of the elements that are not NaN."""
    return sum(a, axis, keepdims=keepdims, where=~_core.isnan(a))


def nanmean(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`mean`, of the elements that are not NaN."""
    return mean(a, axis, keepdims=keepdims, where=~_core.isnan(a))


def _without_nan(reduce: Callable[..., Array], filler: float, x: Array, axis: Axis, keepdims: bool) -> Array:
    if not _dtypes.is_floating(x.dtype):
        return reduce(x, axis, keepdims)
    missing = _core.isnan(x)
    return _core.where(
        _core.all(missing, axis, keepdims), math.nan, reduce(_core.where(missing, filler, x), axis, keepdims)
    )


def nanmax(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`max`, of the elements that are not NaN."""
    return _without_nan(_core.max, -math.inf, to_array(a), axis, keepdims)


def nanmin(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """`min`, of the elements that are not NaN."""
    return _without_nan(_core.min, math.inf, to_array(a), axis, keepdims)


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
    labels = _core.maximum(ravel(x), 0)
    if length is None:
        length = int(np.maximum(int(max(labels, initial=-1)) + 1, minlength))
    amounts = asarray(1, int) if weights is None else to_array(weights)
    counts: Array = _core.full(length, 0, amounts.dtype).at[labels].add(amounts)
    return counts
