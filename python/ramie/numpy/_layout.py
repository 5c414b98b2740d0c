"""Moving elements without changing them."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ramie import _core, tree
from ramie._arguments import choose, normalize_axis, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import arange, asarray, operand
from ramie.typing import ArrayLike, Axis, DTypeLike, Shape

Arrays: TypeAlias = Sequence[ArrayLike] | Array | np.ndarray[Any, Any]


def shape(a: Any) -> tuple[int, ...]:
    """The sizes of the axes."""
    return tuple(np.shape(a))


def ndim(a: Any) -> int:
    """The number of axes."""
    return np.ndim(a)


def size(a: Any, axis: Axis = None) -> int:
    """The number of elements, in all or along some axes."""
    return math.prod(np.size(a, each) for each in axis) if isinstance(axis, Sequence) else np.size(a, axis)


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


def broadcast_arrays(*args: ArrayLike) -> tuple[Array, ...]:
    """The arrays, broadcast to one shape."""
    common = broadcast_shapes(*map(shape, args))
    return tuple(broadcast_to(x, common) for x in args)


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


def stack(arrays: Arrays, axis: int = 0, out: None = None, dtype: DTypeLike = None) -> Array:
    """The arrays joined along a new axis."""
    refuse(out=out)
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


def repeat(a: ArrayLike, repeats: Any, axis: int | None = None, *, total_repeat_length: int | None = None) -> Array:
    """Each element repeated, by one count or by its own. Traced counts need the total, which the last one fills."""
    x, axis = (ravel(a), 0) if axis is None else (to_array(a), axis)
    if total_repeat_length is None and np.size(repeats) == 1:
        return _core.repeat(x, np.asarray(repeats).reshape(()), axis)
    if total_repeat_length is None:
        return _core.take(x, np.repeat(np.arange(size(x, axis)), np.asarray(repeats)), axis, _core.OutOfRange.clamp)
    ends = broadcast_to(ravel(repeats), size(x, axis)).cumsum()
    return _core.take(x, _core.searchsorted(ends, arange(total_repeat_length), True), axis, _core.OutOfRange.clamp)


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the second axis, or the only one."""
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the first axis."""
    return split(ary, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the third axis."""
    return split(ary, indices_or_sections, 2)


def block(arrays: Any) -> Array:
    """Nested lists of arrays, of which the innermost are joined along the last axis, and so on outward."""

    def joined(part: Any) -> tuple[Array, int]:
        if not isinstance(part, list):
            return to_array(part), 0
        items, depths = zip(*map(joined, part), strict=True) if part else ((), ())
        if len(set(depths)) != 1:
            raise _core.Error("block needs lists with elements, all nested equally deep")
        rank = max(depths[0] + 1, *(x.ndim for x in items))
        return concatenate([expand_dims(x, range(rank - x.ndim)) for x in items], -depths[0] - 1), depths[0] + 1

    return joined(arrays)[0]


def resize(a: ArrayLike, new_shape: Shape) -> Array:
    """The elements, repeated or cut to fill a shape."""
    flat, count = ravel(a), _core.placeholder(new_shape, bool).size
    return reshape(
        tile(flat, -(-count // flat.size))[:count] if flat.size else _core.pad(flat, [(0, count, 0)], 0), new_shape
    )


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """One axis moved to before another."""
    axis, start = normalize_axis(axis, ndim(a)), start if start == ndim(a) else normalize_axis(start, ndim(a))
    return moveaxis(a, axis, start - (axis < start))


def rot90(m: ArrayLike, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """Turned by k quarters, from the first of two axes toward the second."""
    if normalize_axis(axes[0], ndim(m)) == normalize_axis(axes[1], ndim(m)):
        raise _core.Error(f"the axes {axes} must differ")
    flipped = flip(m, ((), axes[1:], axes, axes[:1])[k % 4])
    return swapaxes(flipped, *axes) if k % 2 else flipped
