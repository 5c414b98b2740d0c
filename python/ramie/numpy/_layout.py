"""Moving elements without changing them."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ramie import _core, tree
from ramie._arguments import choose, normalize_axis
from ramie._core import Array, PadMode, to_array
from ramie.numpy._creation import arange, asarray, operand
from ramie.typing import ArrayLike, Axis, DTypeLike, Shape

Arrays: TypeAlias = Sequence[ArrayLike] | Array | np.ndarray[Any, Any]


def shape(a: Any) -> tuple[int, ...]:
    """The sizes of the axes."""
    return tuple(np.shape(a))


def ndim(a: Any) -> int:
    """The number of axes."""
    return np.ndim(a)


def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return np.size(a, axis)


def reshape(a: ArrayLike, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements in another shape, of which one size may be -1."""
    a = asarray(a, copy=True) if copy else a
    if choose("order", order, {"C": True, "F": False}):
        return _core.reshape(a, shape)
    return transpose(_core.reshape(transpose(a), np.atleast_1d(shape)[::-1]))


def ravel(a: ArrayLike, order: str = "C") -> Array:
    """The elements as a vector."""
    return reshape(a, size(a), order)


def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The axes in another order: by default, reversed."""
    return _core.transpose(a, axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """The last two axes swapped."""
    return _core.swapaxes(x, -1, -2)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """Two axes swapped."""
    return _core.swapaxes(a, axis1, axis2)


def moveaxis(a: ArrayLike, source: Shape, destination: Shape) -> Array:
    """Some axes moved, with the others in their order."""
    return _core.moveaxis(a, source, destination)


def expand_dims(a: ArrayLike, axis: Shape = 0) -> Array:
    """New axes of size 1, at these positions of the result."""
    return _core.expand_dims(a, axis)


def squeeze(a: ArrayLike, axis: Axis = None) -> Array:
    """Without these axes of size 1: by default, all such."""
    return _core.squeeze(a, axis)


def _at_least(arrays: Sequence[ArrayLike], axes_by_rank: Sequence[tuple[int, ...]]) -> Any:
    results = [expand_dims(x, axes_by_rank[x.ndim]) if x.ndim < len(axes_by_rank) else x for x in map(to_array, arrays)]
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with at least one axis."""
    return _at_least(arys, [(0,)])


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with at least two axes. A vector becomes a row."""
    return _at_least(arys, [(0, 1), (0,)])


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes. A matrix gets a last one."""
    return _at_least(arys, [(0, 1, 2), (0, 2), (2,)])


def broadcast_to(array: ArrayLike, shape: Shape) -> Array:
    """The array, repeated to a shape."""
    return _core.broadcast_to(array, shape)


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that all these broadcast to."""
    return np.broadcast_shapes(*shapes)


def broadcast_arrays(*args: ArrayLike) -> list[Array]:
    """The arrays, broadcast to one shape."""
    common = broadcast_shapes(*map(shape, args))
    return [broadcast_to(x, common) for x in args]


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A diagonal of two axes, as a new last axis."""
    return _core.diagonal(a, offset, axis1, axis2)


def flip(m: ArrayLike, axis: Axis = None) -> Array:
    """Reversed along the axes: by default, all."""
    return _core.flip(m, axis)


def flipud(m: ArrayLike) -> Array:
    """Reversed along the first axis."""
    return flip(m, 0)


def fliplr(m: ArrayLike) -> Array:
    """Reversed along the second axis."""
    return flip(m, 1)


def roll(a: ArrayLike, shift: ArrayLike | Sequence[int], axis: Axis = None) -> Array:
    """Shifted round along the axes: by default, as one vector."""
    x = to_array(a)
    if axis is None:
        return roll(ravel(x), shift, 0).reshape(x.shape)
    if any(isinstance(amount, Array) for amount in tree.leaves(shift)):
        for amount, each in zip(broadcast_to(asarray(shift), np.size(axis)), np.atleast_1d(axis), strict=True):
            length = x.shape[normalize_axis(each, x.ndim)]
            x = _core.take(x, (arange(length) - amount) % length, each, _core.OutOfRange.clamp, None)
        return x
    for amount, each in np.broadcast(shift, axis):
        x = _core.roll(x, amount, each)
    return x


def concatenate(arrays: Arrays, axis: int | None = 0, dtype: DTypeLike = None) -> Array:
    """The arrays joined along an axis, or with None as vectors."""
    parts = [operand(x, dtype) for x in arrays]
    return _core.concatenate(map(ravel, parts) if axis is None else parts, axis or 0)


def stack(arrays: Arrays, axis: int = 0, *, dtype: DTypeLike = None) -> Array:
    """The arrays joined along a new axis."""
    return _core.stack([operand(x, dtype) for x in arrays], axis)


def hstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """Vectors joined end to end, or other arrays along their second axis."""
    parts = [atleast_1d(x) for x in tup]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0, dtype)


def vstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """The arrays joined along their first axis, with vectors as rows."""
    return concatenate([atleast_2d(x) for x in tup], 0, dtype)


def dstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """The arrays joined along their third axis."""
    return concatenate([atleast_3d(x) for x in tup], 2, dtype)


def column_stack(tup: Arrays) -> Array:
    """The arrays joined along their second axis, with vectors as columns."""
    return concatenate([_at_least([x], [(0, 1), (1,)]) for x in tup], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`arr` followed by `values`."""
    return concatenate([arr, values], axis)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along an axis."""
    return tuple(_core.unstack(x, axis))


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """So many equal parts, or the parts between the positions."""
    if np.ndim(indices_or_sections) == 0:
        return _core.split(ary, indices_or_sections, axis)
    x = to_array(ary)
    before = (slice(None),) * normalize_axis(axis, x.ndim)
    return [x[(*before, slice(*ends))] for ends in itertools.pairwise([None, *indices_or_sections, None])]


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As `split`, but the first parts may be one longer than the others."""
    if np.ndim(indices_or_sections) == 0:
        each, extra = divmod(size(ary, axis), int(indices_or_sections))
        indices_or_sections = [i * each + min(i, extra) for i in range(1, indices_or_sections)]
    return split(ary, indices_or_sections, axis)


def tile(A: ArrayLike, reps: Shape) -> Array:
    """The whole array, repeated along each axis."""
    return _core.tile(A, reps)


def repeat(a: ArrayLike, repeats: Any, axis: int | None = None) -> Array:
    """Each element repeated, by one count or by its own, which must not be traced."""
    x = ravel(a) if axis is None else to_array(a)
    if np.ndim(repeats) == 0:
        return _core.repeat(x, repeats, axis or 0)
    return _core.take(
        x, np.repeat(np.arange(size(x, axis or 0)), np.asarray(repeats)), axis or 0, _core.OutOfRange.clamp, None
    )


def pad(array: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """The array with more elements before and after on each axis: constants, or its own by `mode`."""
    x = to_array(array)
    pairs = np.broadcast_to(pad_width, (x.ndim, 2))
    if (pairs < 0).any():
        raise _core.Error(f"pad_width={pad_width!r} must not be negative")
    widths = [(before, after, 0) for before, after in pairs]
    extension = choose("mode", mode, {"constant": None, **PadMode.__members__})
    if extension is not None:
        if not (isinstance(constant_values, int) and constant_values == 0):
            raise _core.Error(f"constant_values cannot be used with mode={mode!r}")
        return _core.extend(x, widths, extension)
    values = asarray(constant_values)
    if values.ndim == 0:
        return _core.pad(x, widths, values)
    for axis, side in itertools.product(range(x.ndim), range(2)):
        one_side = np.zeros((x.ndim, 3), int)
        one_side[axis, side] = pairs[axis, side]
        x = _core.pad(x, one_side, broadcast_to(values, (x.ndim, 2))[axis, side])
    return x
