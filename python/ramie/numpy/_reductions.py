"""Reductions, running totals and statistics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core, _dtypes
from ramie._arguments import refuse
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
    promote_integers: bool = True,
) -> Array:
    """The sum over the axes. Half types accumulate in float32, and narrow integers in the default type."""
    refuse(out=out)
    dtype = dtype if promote_integers else dtype or to_array(a).dtype
    return asarray(_core.sum(operand(a, dtype), axis, keepdims, where, initial), dtype)


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
    promote_integers: bool = True,
) -> Array:
    """The product over the axes."""
    refuse(out=out)
    dtype = dtype if promote_integers else dtype or to_array(a).dtype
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


def minmax(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Optional = None,
) -> tuple[Array, Array]:
    """`min` and `max`. `initial` may be a pair."""
    first, second = initial if isinstance(initial, tuple) else (initial, initial)
    return min(a, axis, out, keepdims, first, where), max(a, axis, out, keepdims, second, where)


def ptp(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    return max(a, axis, out, keepdims) - _core.min(a, axis, keepdims)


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
    mean: Optional = None,
    correction: float | None = None,
) -> Array:
    """The variance over the axes. The divisor is the count less `ddof`, or less `correction`."""
    refuse(out=out)
    x, lost = _in_at_least(a, dtype), _degrees_lost(ddof, correction)
    if mean is None:
        return asarray(_core.var(x, axis, keepdims, lost, where), dtype)
    squares = abs(x - mean) ** 2
    free = _core.sum(_core.full_like(squares, 1), axis, keepdims, where) - lost
    return asarray(_core.sum(squares, axis, keepdims, where) / _core.where(free > 0, free, np.nan), dtype)


def _in_at_least(a: ArrayLike, dtype: DTypeLike) -> Array:
    x = to_array(a)
    if dtype is not None and not _dtypes.is_inexact(_dtypes.resolve(dtype)):
        raise _core.Error(f"dtype={dtype!r} is not supported; it must be inexact")
    return x if dtype is None else operand(a, _core.result_type([x, asarray(0, dtype)])[0])


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Optional = None,
    mean: Optional = None,
    correction: float | None = None,
) -> Array:
    """The square root of `var`."""
    refuse(out=out)
    if mean is not None:
        return _core.sqrt(var(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction))
    return asarray(_core.stddev(_in_at_least(a, dtype), axis, keepdims, _degrees_lost(ddof, correction), where), dtype)


def argmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the first greatest element, or of the first NaN."""
    refuse(out=out)
    return _core.argmax(a, axis, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the first least element, or of the first NaN."""
    refuse(out=out)
    return _core.argmin(a, axis, keepdims)


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """Running sums along an axis: by default, of all the elements."""
    refuse(out=out)
    return asarray(_core.cumsum(operand(a, dtype), axis, False), dtype)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """Running products along an axis: by default, of all the elements."""
    refuse(out=out)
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


def ediff1d(ary: ArrayLike, to_end: Optional = None, to_begin: Optional = None) -> Array:
    """`diff` of the flattened array, with values before and after."""
    x = to_array(ary).ravel()
    return concatenate([part for part in (to_begin, diff(x), to_end) if part is not None], None, x.dtype)


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axis = None, edge_order: int | None = None) -> Any:
    """The slope along each axis, by central differences. Each may have a step, or a vector of places."""
    refuse(edge_order=None if edge_order == 1 else edge_order)
    axes = range(np.ndim(f)) if axis is None else np.atleast_1d(axis).tolist()
    spacings = varargs if len(varargs) > 1 else (varargs or (1,)) * len(axes)
    slopes = [_core.gradient(f, *each) for each in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: Optional = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along an axis, over the places `x` or by steps of `dx`."""
    if x is not None:
        dx = _core.diff(_core.moveaxis(x, axis if np.ndim(x) > 1 else 0, -1) * 1.0, -1)
    elif np.ndim(dx) > 0:
        dx = _core.moveaxis(_core.expand_dims(dx, range(np.ndim(y) - np.ndim(dx))), axis, -1)
    return _core.trapezoid(y, dx, axis)


def unwrap(p: ArrayLike, discont: Optional = None, axis: int = -1, period: ArrayLike = 2 * np.pi) -> Array:
    """Angles with whole periods added, so that no step is larger than `discont` or half a period."""
    unwrapped = _core.unwrap(p, period, 0 if discont is None else discont, axis)
    dtype = _core.result_type([_core.to_array(p), _core.to_array(period)])[0]
    return _core.round(unwrapped).astype(dtype) if dtype.kind in "iu" else unwrapped
