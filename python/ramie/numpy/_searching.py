"""Sorting, searching, and taking by index."""

from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose, normalize_axis, out_of_range, refuse, without_wrapping
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray
from ramie.numpy._layout import ravel, size, split
from ramie.typing import ArrayLike, DTypeLike


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
) -> Array:
    """The elements in order along an axis, with NaN as the largest. It is always stable."""
    refuse(kind=kind, order=order)
    return _core.sort(ravel(a) if axis is None else a, axis or 0, descending)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
    dtype: DTypeLike = None,
) -> Array:
    """The positions that `sort` takes the elements from."""
    refuse(kind=kind, order=order)
    return asarray(_core.argsort(ravel(a) if axis is None else a, axis or 0, descending), dtype)


def sort_complex(a: ArrayLike) -> Array:
    """`sort`, as complex numbers."""
    return _core.make_complex(_core.real(x := sort(a)), _core.imag(x))


def lexsort(keys: Any, axis: int = -1, *, batch_size: int = 16) -> Array:
    """The order by the last of the keys, with ties broken by those before it."""
    arrays = [to_array(key) for key in keys][::-1]
    return asarray(0, int) if arrays and arrays[0].ndim == 0 else _core.lexsort(arrays, axis)


def argpartition(a: ArrayLike, kth: int, axis: int = -1) -> Array:
    """The positions that `partition` takes the elements from."""
    order = argsort(a, axis)
    count = normalize_axis(kth, order.shape[axis]) + 1
    lower, upper = split(order, [count], axis)
    return _core.concatenate([lower, _core.flip(upper, axis)], axis)


def partition(a: ArrayLike, kth: int, axis: int = -1) -> Array:
    """The kth element in its sorted place. As in JAX, those before it rise, and those after it fall."""
    return take_along_axis(a, argpartition(a, kth, axis), axis)


def top_k(
    a: ArrayLike, k: int, /, *, axis: int = -1, mode: str = "largest", sorted: bool = True
) -> tuple[Array, Array]:
    """The k "largest" or "smallest" along an axis, and their positions."""
    rows = _core.moveaxis(a, axis, -1)
    if not choose("mode", mode, {"largest": True, "smallest": False}):
        rows = -rows if rows.dtype.kind not in "biu" else ~rows
    positions = _core.moveaxis(_core.top_k(rows, k)[1], -1, axis)
    return take_along_axis(a, positions, axis), positions


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None, *, method: str = "scan"
) -> Array:
    """Where the values would go in a sorted vector: before the equal elements, or after them. `method` is a hint."""
    return _core.searchsorted(
        a if sorter is None else to_array(a)[sorter], v, choose("side", side, {"left": False, "right": True})
    )


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | str | None = None,
    right: ArrayLike | str | None = None,
    period: ArrayLike | None = None,
) -> Array:
    """At each x, the function that joins the points by straight lines. Either end may be "extrapolate"."""
    if period is not None:
        length = _core.abs(period)
        order = argsort(_core.remainder(xp, length))
        xs, ys = _core.remainder(xp, length)[order], to_array(fp)[order]
        xs = _core.concatenate([xs[-1:] - length, xs, xs[:1] + length], 0)
        return interp(_core.remainder(x, length), xs, _core.concatenate([ys[-1:], ys, ys[:1]], 0))
    ends = [
        choose("left or right", end, {"extrapolate": None})
        if isinstance(end, str)
        else to_array(fp)[i]
        if end is None
        else end
        for end, i in ((left, 0), (right, -1))
    ]
    return _core.interp(x, xp, fp, *ends, True)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False, *, method: str | None = None) -> Array:
    """The bin of each value, for edges that rise or fall."""
    edges = to_array(bins)
    rising = _core.searchsorted(edges, x, not right)
    return (
        rising
        if edges.size < 2
        else _core.where(edges[-1] >= edges[0], rising, edges.size - _core.searchsorted(edges[::-1], x, not right))
    )


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: None = None,
    mode: str | None = None,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The slices at the indices. Out of range it fills, or by `mode` does "clip", "wrap" or "raise"."""
    refuse(out=out)
    if mode == "wrap":
        indices, mode = _core.remainder(indices, size(a, axis)), "clip"
    elif mode == "clip":
        indices = _core.maximum(indices, 0)
    return _core.take(a, indices, axis, out_of_range(mode, "fill"), fill_value)


def take_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    axis: int | None = -1,
    mode: str | None = None,
    fill_value: ArrayLike | None = None,
    *,
    wrap_negative_indices: bool = True,
) -> Array:
    """For indices of the rank of `arr`, each picks from its own line along the axis."""
    indices = indices if wrap_negative_indices else without_wrapping(indices)
    if axis is not None and np.ndim(indices) == 1 < np.ndim(arr):
        indices = _core.expand_dims(indices, [i for i in range(np.ndim(arr)) if i != axis % np.ndim(arr)])
    return _core.take_along_axis(arr, indices, axis, out_of_range(mode, "fill"), fill_value)
