"""Operations under the names and arguments of `jax.lax`. Unlike there, operands are promoted and broadcast."""

from collections.abc import Sequence
from typing import Any

from ramie import _core, _dtypes, tree
from ramie import numpy as rnp
from ramie._arguments import normalize_axis
from ramie._core import Array, to_array
from ramie._holder import Holder
from ramie.numpy._products import product_in
from ramie.typing import ArrayLike, DTypeLike


def stop_gradient(x: Any) -> Any:
    """The tree, as a constant to every derivative."""
    if isinstance(x, Holder):
        return _core.stop_gradient(x)
    return tree.map(lambda leaf: _core.stop_gradient(leaf) if isinstance(leaf, Array | _core.Buffer) else leaf, x)


def div(x: ArrayLike, y: ArrayLike) -> Array:
    """The quotient. That of integers is rounded toward zero."""
    return (_core.divide if _dtypes.is_floating(rnp.result_type(x, y)) else _core.truncate_divide)(x, y)


def rem(x: ArrayLike, y: ArrayLike) -> Array:
    """The remainder, with the sign of `x`. That of integers by zero is `x`."""
    rest = _core.fmod(x, y)
    return rest if _dtypes.is_floating(rest.dtype) else _core.where(_core.equal(y, 0), x, rest)


def integer_pow(x: ArrayLike, y: int) -> Array:
    """`x` to a fixed whole power."""
    return _core.pow(x, int(y))


def _shift_right(kind: str, x: Array, y: ArrayLike) -> Array:
    word = f"{kind}{x.dtype.itemsize}"
    return _core.astype(_core.astype(x, word) >> _core.astype(y, word), x.dtype)


def shift_right_logical(x: ArrayLike, y: ArrayLike) -> Array:
    """x >> y, with zeros coming in."""
    return _shift_right("u", to_array(x), y)


def shift_right_arithmetic(x: ArrayLike, y: ArrayLike) -> Array:
    """x >> y, with copies of the top bit coming in."""
    return _shift_right("i", to_array(x), y)


def clamp(min: ArrayLike, x: ArrayLike, max: ArrayLike) -> Array:
    """`x`, held between the bounds."""
    return _core.where(
        _core.greater_equal(x, max), max, _core.where(_core.less_equal(x, min), _core.minimum(min, max), x)
    )


def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    """`on_true` where `pred` holds, else `on_false`."""
    return _core.where(pred, on_true, on_false)


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The operand in another dtype."""
    return rnp.astype(operand, new_dtype)


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits as another dtype of the same width."""
    return _core.bitcast(operand, new_dtype)


def iota(dtype: DTypeLike, size: int) -> Array:
    """0, 1, ..., size - 1."""
    return rnp.arange(size, dtype=dtype)


def broadcast(operand: ArrayLike, sizes: Sequence[int]) -> Array:
    """The operand, repeated along new leading axes."""
    return _core.broadcast_to(operand, (*sizes, *rnp.shape(operand)))


def broadcast_in_dim(operand: ArrayLike, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Array:
    """The operand, broadcast to a shape in which its own axes are at the given positions."""
    padded = _core.expand_dims(operand, range(len(broadcast_dimensions), len(shape)))
    return _core.broadcast_to(_core.moveaxis(padded, range(len(broadcast_dimensions)), broadcast_dimensions), shape)


def reshape(operand: ArrayLike, new_sizes: Sequence[int]) -> Array:
    """The same elements in another shape."""
    return _core.reshape(operand, new_sizes)


def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    """The axes in another order."""
    return _core.transpose(operand, permutation)


def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    """Reversed along the axes."""
    return _core.flip(operand, dimensions)


def concatenate(operands: Sequence[ArrayLike], dimension: int) -> Array:
    """The arrays joined along an axis."""
    return _core.concatenate(operands, dimension)


def pad(operand: ArrayLike, padding_value: ArrayLike, padding_config: Sequence[tuple[int, int, int]]) -> Array:
    """The operand with the value before, after and between its elements on each axis."""
    return _core.pad(operand, padding_config, padding_value)


def slice(
    operand: ArrayLike, start_indices: Sequence[int], limit_indices: Sequence[int], strides: Sequence[int] | None = None
) -> Array:
    """A block with fixed bounds."""
    return _core.slice(operand, start_indices, limit_indices, strides or ())


def dynamic_slice(operand: ArrayLike, start_indices: Any, slice_sizes: Sequence[int]) -> Array:
    """The block of these sizes at the starts, which may be traced, and are clamped so that it fits."""
    return _core.dynamic_slice(operand, start_indices, slice_sizes)


def dynamic_update_slice(operand: ArrayLike, update: ArrayLike, start_indices: Any) -> Array:
    """The operand with such a block replaced."""
    return _core.dynamic_update_slice(operand, update, start_indices)


def _along(axis: int, value: Any, others: Sequence[Any]) -> list[Any]:
    chosen = normalize_axis(axis, len(others))
    return [value if i == chosen else other for i, other in enumerate(others)]


def dynamic_slice_in_dim(operand: ArrayLike, start_index: ArrayLike, slice_size: int, axis: int = 0) -> Array:
    """`dynamic_slice` along one axis."""
    shape = rnp.shape(operand)
    return dynamic_slice(operand, _along(axis, start_index, [0] * len(shape)), _along(axis, slice_size, shape))


def dynamic_index_in_dim(operand: ArrayLike, index: ArrayLike, axis: int = 0, keepdims: bool = True) -> Array:
    """One slice along an axis."""
    return _core.squeeze(dynamic_slice_in_dim(operand, index, 1, axis), () if keepdims else axis)


def dynamic_update_slice_in_dim(operand: ArrayLike, update: ArrayLike, start_index: ArrayLike, axis: int) -> Array:
    """`dynamic_update_slice` along one axis."""
    return dynamic_update_slice(operand, update, _along(axis, start_index, [0] * rnp.ndim(operand)))


def dynamic_update_index_in_dim(operand: ArrayLike, update: ArrayLike, index: ArrayLike, axis: int) -> Array:
    """The operand with one slice along an axis replaced."""
    block = update if rnp.ndim(update) == rnp.ndim(operand) else _core.expand_dims(update, axis)
    return dynamic_update_slice_in_dim(operand, block, index, axis)


def dot_general(
    lhs: ArrayLike,
    rhs: ArrayLike,
    dimension_numbers: Any,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A product by ((axes of lhs to sum over, those of rhs), (batch axes of lhs, those of rhs))."""
    contracted, batch = dimension_numbers
    return product_in(preferred_element_type, lambda a, b: _core.dot_general(a, b, *contracted, *batch), lhs, rhs)


def cumsum(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """Running sums along an axis."""
    return _core.cumsum(operand, axis, reverse)


def cumprod(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """Running products along an axis."""
    return _core.cumprod(operand, axis, reverse)


def cummax(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """Running maxima along an axis."""
    return _core.cummax(operand, axis, reverse)


def cummin(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """Running minima along an axis."""
    return _core.cummin(operand, axis, reverse)


def top_k(operand: ArrayLike, k: int) -> tuple[Array, Array]:
    """The k largest along the last axis, and their positions."""
    return _core.top_k(operand, k)
