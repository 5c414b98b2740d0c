"""Reductions of the elements that are not NaN."""

from typing import Any

from ramie import _core
from ramie._arguments import refuse
from ramie._core import Array
from ramie.numpy import _reductions
from ramie.typing import ArrayLike, Axis, DTypeLike

Optional = ArrayLike | None


def _numbers(a: ArrayLike, where: Optional) -> Array:
    return _core.logical_and(~_core.isnan(a), True if where is None else where)


def _replaced(a: ArrayLike, filler: float) -> Array:
    x = _core.to_array(a)
    return x if x.dtype.kind in "biu" else _core.where(_core.isnan(x), filler, x)


def nansum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """`sum`, without the NaNs."""
    return _reductions.sum(_replaced(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """`prod`, without the NaNs."""
    return _reductions.prod(_replaced(a, 1), axis, dtype, out, keepdims, initial, where)


def nanmean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    where: Optional = None,
) -> Array:
    """`mean`, without the NaNs."""
    return _reductions.mean(a, axis, dtype, out, keepdims, where=_numbers(a, where))


def nanvar(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float | None = 0,
    keepdims: bool = False,
    where: Optional = None,
    **options: Any,
) -> Array:
    """`var`, without the NaNs."""
    return _reductions.var(a, axis, dtype, out, ddof or 0, keepdims, where=_numbers(a, where), **options)


def nanstd(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float | None = 0,
    keepdims: bool = False,
    where: Optional = None,
    **options: Any,
) -> Array:
    """`std`, without the NaNs."""
    return _reductions.std(a, axis, dtype, out, ddof or 0, keepdims, where=_numbers(a, where), **options)


def nanmax(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """`max`, which is NaN only if all are."""
    refuse(out=out)
    return _core.nanmax(a, axis, keepdims, where, initial)


def nanmin(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: Optional = None,
    where: Optional = None,
) -> Array:
    """`min`, which is NaN only if all are."""
    refuse(out=out)
    return _core.nanmin(a, axis, keepdims, where, initial)


def _first_that_is(extreme: Array, a: ArrayLike, axis: int | None, keepdims: bool | None) -> Array:
    found = _core.equal(a, extreme)
    return _core.where(found.any(axis, keepdims=keepdims), _core.argmax(found, axis, keepdims), -1)


def nanargmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """`argmax`, without the NaNs. It is -1 if all are."""
    return _first_that_is(nanmax(a, axis, out, True), a, axis, keepdims)


def nanargmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """`argmin`, without the NaNs. It is -1 if all are."""
    return _first_that_is(nanmin(a, axis, out, True), a, axis, keepdims)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumsum`, with NaN as 0."""
    return _reductions.cumsum(_replaced(a, 0), axis, dtype, out)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumprod`, with NaN as 1."""
    return _reductions.cumprod(_replaced(a, 1), axis, dtype, out)
