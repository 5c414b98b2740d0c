"""Sorting, searching, and taking by index."""

from collections.abc import Sequence

import numpy as np

from ramie import _core
from ramie._arguments import choose, out_of_range
from ramie._core import Array, to_array
from ramie.numpy._layout import ravel, size
from ramie.typing import ArrayLike


def sort(a: ArrayLike, axis: int | None = -1, *, stable: bool = True, descending: bool = False) -> Array:
    """The elements in order along an axis, with NaN as the largest. It is always stable."""
    return _core.sort(ravel(a) if axis is None else a, axis or 0, descending)


def argsort(a: ArrayLike, axis: int | None = -1, *, stable: bool = True, descending: bool = False) -> Array:
    """The positions that `sort` takes the elements from."""
    return _core.argsort(ravel(a) if axis is None else a, axis or 0, descending)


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


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each value, for edges that rise or fall."""
    edges = to_array(bins)
    rising = _core.searchsorted(edges, x, not right)
    return (
        rising
        if edges.size < 2
        else _core.where(edges[-1] >= edges[0], rising, edges.size - _core.searchsorted(edges[::-1], x, not right))
    )


def isin(element: ArrayLike, test_elements: ArrayLike, *, invert: bool = False) -> Array:
    """Whether each element is among the test elements."""
    return _core.any(_core.expand_dims(element, -1) == ravel(test_elements), -1, False) ^ invert


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    *,
    mode: str | None = None,
    fill_value: ArrayLike | None = None,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
) -> Array:
    """The slices at the indices. Out of range it fills, or by `mode` does "clip", "wrap" or "raise"."""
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
) -> Array:
    """For indices of the rank of `arr`, each picks from its own line along the axis."""
    return _core.take_along_axis(arr, indices, axis, out_of_range(mode, "fill"), fill_value)


def unravel_index(indices: ArrayLike, shape: Sequence[int]) -> tuple[Array, ...]:
    """The position along each axis, for positions in the flattened array. Those out of range are clipped."""
    total = _core.placeholder(shape, bool).size
    flat = to_array(indices)
    if flat.dtype.kind not in "iu":
        raise _core.Error(f"unravel_index needs integers, not {flat.dtype}")
    wide = _core.astype(flat, flat.dtype.kind + "8")  # The size may not fit in the indices' own dtype.
    rest = _core.remainder(
        _core.minimum(_core.maximum(wide, -total if flat.dtype.kind == "i" else 0), total - 1), total
    )
    fits = max(shape, default=0) <= np.iinfo(flat.dtype).max
    positions = []
    for length in reversed(shape):
        rest, position = rest // length, rest % length
        positions.append(_core.astype(position, flat.dtype if fits else wide.dtype))
    return tuple(reversed(positions))
