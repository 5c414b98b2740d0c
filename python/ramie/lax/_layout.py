"""Making and rearranging arrays, under the names and arguments of `jax.lax`."""

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ramie import _core
from ramie import numpy as rnp
from ramie._core import Array, to_array
from ramie.numpy._creation import placed
from ramie.typing import ArrayLike, DTypeLike, Shape


def dtype(x: Any) -> Any:
    """The dtype of an array or a number."""
    return rnp.result_type(x)


def full(shape: Shape, fill_value: ArrayLike, dtype: DTypeLike = None, *, sharding: Any = None) -> Array:
    """An array of one value."""
    return placed(rnp.full(shape, fill_value, dtype), sharding)


def full_like(
    x: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike = None, shape: Shape | None = None, sharding: Any = None
) -> Array:
    """The same, by default with the type of `x`."""
    return placed(rnp.full_like(x, fill_value, dtype, shape), sharding)


def empty(shape: Shape, dtype: DTypeLike) -> Array:
    """Zeros."""
    return rnp.zeros(shape, dtype)


def iota(dtype: DTypeLike, size: int) -> Array:
    """0, 1, ..., size - 1."""
    return rnp.arange(size, dtype=dtype)


def broadcasted_iota(dtype: DTypeLike, shape: Sequence[int], dimension: int) -> Array:
    """Each element's position along one axis."""
    return broadcast_in_dim(iota(dtype, shape[dimension]), shape, (dimension,))


def shape_as_value(shape: Sequence[int]) -> Array:
    """The sizes as a vector."""
    return rnp.asarray(shape, int)


def broadcast(operand: ArrayLike, sizes: Sequence[int]) -> Array:
    """The operand, repeated along new leading axes."""
    return _core.broadcast_to(operand, (*sizes, *rnp.shape(operand)))


def broadcast_in_dim(operand: ArrayLike, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Array:
    """The operand, broadcast to a shape in which its own axes are at the given positions."""
    padded = _core.expand_dims(operand, range(len(broadcast_dimensions), len(shape)))
    return _core.broadcast_to(_core.moveaxis(padded, range(len(broadcast_dimensions)), broadcast_dimensions), shape)


def broadcast_like(arr: ArrayLike, like_arr: ArrayLike) -> Array:
    """Broadcast to the other's shape."""
    return _core.broadcast_to(arr, rnp.shape(like_arr))


def broadcast_to_rank(x: ArrayLike, rank: int) -> Array:
    """With leading axes of size 1."""
    return broadcast(x, (1,) * (rank - rnp.ndim(x)))


def reshape(operand: ArrayLike, new_sizes: Sequence[int], dimensions: Sequence[int] | None = None) -> Array:
    """The same elements in another shape, after a transposition if one is given."""
    return _core.reshape(operand if dimensions is None else transpose(operand, dimensions), new_sizes)


def collapse(operand: ArrayLike, start_dimension: int, stop_dimension: int | None = None) -> Array:
    """With a run of axes made one."""
    shape = rnp.shape(operand)
    start, stop, _ = builtins.slice(start_dimension, stop_dimension).indices(len(shape))
    return _core.reshape(operand, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


def expand_dims(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    """With new axes of size 1."""
    return _core.expand_dims(array, dimensions)


def squeeze(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    """Without those axes of size 1."""
    return _core.squeeze(array, dimensions)


def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    """The axes in another order."""
    return _core.transpose(operand, permutation)


def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    """Reversed along the axes."""
    return _core.flip(operand, dimensions)


def concatenate(operands: Sequence[ArrayLike], dimension: int) -> Array:
    """The arrays joined along an axis."""
    return _core.concatenate(operands, dimension)


def stack(operands: Sequence[ArrayLike], axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    return _core.stack(operands, axis)


def unstack(x: ArrayLike, axis: int = 0) -> tuple[Array, ...]:
    """The slices along an axis."""
    return tuple(_core.unstack(x, axis))


def split(operand: ArrayLike, sizes: Sequence[int], axis: int = 0) -> list[Array]:
    """Pieces of these sizes along an axis."""
    x = to_array(operand)
    if sum(sizes) != x.shape[axis] or min(sizes, default=0) < 0:
        raise _core.Error(f"sizes of {list(sizes)} do not make up axis {axis} of {list(x.shape)}")
    return list(rnp.split(x, np.cumsum(sizes)[:-1].tolist(), axis))


def tile(operand: ArrayLike, reps: Sequence[int]) -> Array:
    """Repeated so often along each axis."""
    return _core.tile(operand, reps)


def pad(operand: ArrayLike, padding_value: ArrayLike, padding_config: Sequence[tuple[int, int, int]]) -> Array:
    """The operand with the value before, after and between its elements on each axis."""
    return _core.pad(operand, padding_config, padding_value)
