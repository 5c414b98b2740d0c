"""Statistics of samples."""

from typing import NamedTuple

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike


class ModeResult(NamedTuple):
    mode: Array
    count: Array  # type: ignore[assignment]


def _runs(ordered: Array) -> tuple[Array, Array, Array]:
    """Along the last axis: where a run of equals starts, and the start and end of each element's run."""
    size, place = ordered.shape[-1], rnp.arange(ordered.shape[-1])
    before = rnp.roll(ordered, 1, -1)
    is_first = (ordered != before) & ~_core.isnan(before) | (place == 0)
    ends = _core.cummin(_core.where(rnp.roll(is_first, -1, -1), place + 1, size), -1, True)
    return is_first, _core.cummax(_core.where(is_first, place, 0), -1, False), ends


def _lines(a: ArrayLike, axis: int | None) -> Array:
    return rnp.ravel(a) if axis is None else _core.moveaxis(rnp.atleast_1d(a), axis, -1)


def mode(a: ArrayLike, axis: int | None = 0, nan_policy: str = "propagate", keepdims: bool = False) -> ModeResult:
    """The least of the commonest values along an axis, and how often it occurs. NaN is one value."""
    choose("nan_policy", nan_policy, {"propagate": None})
    ordered = _core.sort(_lines(a, axis), -1, False)
    _, starts, ends = _runs(ordered)
    best = _core.argmax(ends - starts, -1, True)
    kept = (range(rnp.ndim(a)) if axis is None else axis) if keepdims else ()
    return ModeResult(
        *(_core.expand_dims(rnp.take_along_axis(each, best, -1)[..., 0], kept) for each in (ordered, ends - starts))
    )


def rankdata(a: ArrayLike, method: str = "average", *, axis: int | None = None, nan_policy: str = "propagate") -> Array:
    """The ranks from 1, with ties settled by the method. A line that has a NaN is all NaN."""
    choose("nan_policy", nan_policy, {"propagate": None})
    x = _lines(a, axis)
    order = _core.argsort(x, -1, False)
    is_first, starts, ends = _runs(rnp.take_along_axis(x, order, -1))
    ranks = {
        "average": (starts + 1 + ends) / 2,
        "min": starts + 1,
        "max": ends,
        "dense": is_first.cumsum(-1),
        "ordinal": rnp.ones_like(order).cumsum(-1),
    }
    ranked = rnp.take_along_axis(choose("method", method, ranks).astype(float), _core.argsort(order, -1, False), -1)
    return _core.moveaxis(_core.where(_core.isnan(x).any(-1, keepdims=True), rnp.nan, ranked), -1, axis or 0)


def sem(
    a: ArrayLike, axis: int | None = 0, ddof: int = 1, nan_policy: str = "propagate", *, keepdims: bool = False
) -> Array:
    """The standard error of the mean."""
    x = as_float(a)
    counted = ~_core.isnan(x) if choose("nan_policy", nan_policy, {"propagate": False, "omit": True}) else None
    return _core.stddev(x, axis, keepdims, ddof, counted) / _core.sqrt(
        _core.sum(rnp.ones_like(x), axis, keepdims, counted)
    )
