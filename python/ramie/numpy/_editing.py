"""Arrays with elements chosen, replaced, added or removed. Nothing changes in place, so `inplace` must be False."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose as choose_option
from ramie._arguments import normalize_axis, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import arange, array, asarray, full, ones, zeros
from ramie.numpy._indices import diag_indices_from, in_range
from ramie.numpy._layout import broadcast_arrays, ravel, resize
from ramie.numpy._sets import compress
from ramie.typing import ArrayLike


def choose(a: ArrayLike, choices: Any, out: None = None, mode: str = "raise") -> Array:
    """For each element, the choice that it numbers."""
    refuse(out=out)
    index, *each = broadcast_arrays(a, *choices)
    return _core.take_along_axis(
        _core.stack(each, 0), in_range(index, len(each), mode)[None], 0, _core.OutOfRange.clamp
    )[0]


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[ArrayLike | Callable[..., Array]], *args: Any, **kw: Any
) -> Array:
    """For each element, the function of the last condition that holds. One more function is for the rest."""
    x, conditions = to_array(x), array(condlist, bool, ndmin=1)
    if len(funclist) - len(conditions) not in (0, 1):
        raise _core.Error(f"{len(conditions)} conditions need as many functions, or one more")
    which = zeros(x.shape, int) + len(conditions)
    for i, condition in enumerate(conditions):
        which = _core.where(condition, i, which)
    result = zeros(x.shape, x.dtype)
    for i, f in enumerate(funclist):  # What a piece makes of the others' elements reaches no gradient.
        own = f(_core.where(which == i, x, _core.stop_gradient(x)), *args, **kw) if callable(f) else f
        result = _core.where(which == i, _core.astype(own, x.dtype), result)
    return result


def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike, *, inplace: bool = True) -> Array:
    """`arr` with the values, repeated as need be, where the mask holds."""
    refuse(inplace=inplace)
    x = to_array(arr)
    chosen = _core.astype(mask, bool).reshape(x.shape)
    order = (chosen.cumsum() - 1).reshape(x.shape) % np.size(vals)
    return _core.where(chosen, ravel(vals).astype(x.dtype)[order], x)


def put(a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str | None = None, *, inplace: bool = True) -> Array:
    """`a` with values at positions of the flattened array. Out of range it drops, or can "clip" or "wrap"."""
    refuse(inplace=inplace)
    x = to_array(a)
    positions = ravel(ind) if mode is None else in_range(ravel(ind), x.size, mode)
    return to_array(ravel(x).at[positions].set(resize(v, positions.size).astype(x.dtype))).reshape(x.shape)


def put_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    values: ArrayLike,
    axis: int | None,
    inplace: bool = True,
    *,
    mode: str | None = None,
) -> Array:
    """`arr` with the values at what `take_along_axis` would read."""
    refuse(inplace=inplace)
    x = ravel(arr) if axis is None else to_array(arr)
    if np.ndim(indices) != x.ndim:
        raise _core.Error(f"the indices of shape {np.shape(indices)} do not have the rank of {x.shape}")
    lines: list[ArrayLike] = list(np.indices(x.shape, sparse=True))
    lines[axis or 0] = indices
    return to_array(x.at[tuple(lines)].set(values, mode=mode)).reshape(np.shape(arr))


def fill_diagonal(a: ArrayLike, val: ArrayLike, wrap: bool = False, *, inplace: bool = True) -> Array:
    """`a` with the values, repeated as need be, on its main diagonal."""
    refuse(inplace=inplace, wrap=wrap)
    x = to_array(a)
    places = (arange(min(x.shape)),) * 2 if x.ndim == 2 else diag_indices_from(x)
    return to_array(x.at[places].set(resize(val, min(x.shape)).astype(x.dtype)))


def delete(arr: ArrayLike, obj: Any, axis: int | None = None, *, assume_unique_indices: bool = False) -> Array:
    """Without the slices at some positions. These may be traced only if they are said to be distinct."""
    x, axis = (ravel(arr), 0) if axis is None else (to_array(arr), axis)
    size = x.shape[normalize_axis(axis, x.ndim)]
    if not (isinstance(obj, Array) and assume_unique_indices and obj.dtype != bool):
        return x.take(np.delete(np.arange(size), np.asarray(obj) if isinstance(obj, Array) else obj), axis)
    return compress(ones(size, bool).at[obj].set(False), x, axis, size=size - obj.size)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """With the values before some positions."""
    x, axis = (ravel(arr), 0) if axis is None else (to_array(arr), axis)
    size = x.shape[normalize_axis(axis, x.ndim)]
    before = arange(*obj.indices(size)) if isinstance(obj, slice) else asarray(obj, None if np.size(obj) else int)
    new = array(values, x.dtype, ndmin=x.ndim)
    if before.ndim > 1 or before.dtype.kind not in "iu":
        raise _core.Error(
            f"the positions must be an integer or a vector of them, not {before.dtype}{list(before.shape)}"
        )
    new = new if before.ndim == 0 else _core.moveaxis(new, axis, 0)
    before = full(len(new), before.reshape(())) if before.size == 1 else before
    old = _core.moveaxis(x, axis, 0)
    keys = _core.concatenate([_core.where(before < 0, before + size, before), arange(size)], 0)
    both = _core.concatenate([_core.broadcast_to(new, (len(before), *old.shape[1:])), old], 0)
    return _core.moveaxis(both[keys.argsort()], 0, axis)


def _bit_shifts(bitorder: str) -> Array:
    return arange(8, dtype="uint8")[:: choose_option("bitorder", bitorder, {"big": -1, "little": 1})]


def packbits(a: ArrayLike, axis: int | None = None, bitorder: str = "big") -> Array:
    """Eight flags to a byte, along an axis."""
    if to_array(a).dtype.kind not in "biu":
        raise _core.Error(f"packbits needs integers or bools, not {to_array(a).dtype}")
    rows = _core.moveaxis(ravel(a) if axis is None else a, axis or 0, -1) != 0
    padded = _core.pad(rows, [(0, 0, 0)] * (rows.ndim - 1) + [(0, -rows.shape[-1] % 8, 0)], False)
    groups = padded.reshape(*rows.shape[:-1], padded.shape[-1] // 8, 8) << _bit_shifts(bitorder)
    return _core.moveaxis(groups.sum(-1).astype("uint8"), -1, axis or 0)


def unpackbits(a: ArrayLike, axis: int | None = None, count: int | None = None, bitorder: str = "big") -> Array:
    """The inverse of `packbits`, cut or padded to `count`."""
    if to_array(a).dtype != np.uint8:
        raise _core.Error(f"unpackbits needs uint8, not {to_array(a).dtype}")
    rows = _core.moveaxis(ravel(a) if axis is None else a, axis or 0, -1)
    bits = (rows[..., None] >> _bit_shifts(bitorder) & 1).reshape(*rows.shape[:-1], 8 * rows.shape[-1])
    more = 0 if count is None else count if count < 0 else count - bits.shape[-1]
    return _core.moveaxis(_core.pad(bits, [(0, 0, 0)] * (rows.ndim - 1) + [(0, more, 0)], 0), -1, axis or 0)
