"""Slices, gathers and scatters, as in `jax.lax`. Promises that indices are sorted or unique change nothing."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import normalize_axis, out_of_range
from ramie._core import Array, Combiner, to_array
from ramie.typing import ArrayLike


def _along(axis: int, value: Any, others: Sequence[Any]) -> list[Any]:
    chosen = normalize_axis(axis, len(others))
    return [value if i == chosen else other for i, other in enumerate(others)]


def slice(
    operand: ArrayLike, start_indices: Sequence[int], limit_indices: Sequence[int], strides: Sequence[int] | None = None
) -> Array:
    """A block with fixed bounds."""
    return _core.slice(operand, start_indices, limit_indices, () if strides is None else strides)


def slice_in_dim(
    operand: ArrayLike, start_index: int | None, limit_index: int | None, stride: int = 1, axis: int = 0
) -> Array:
    """`slice` along one axis. Negative bounds count from the end."""
    shape = rnp.shape(operand)
    start, limit = (
        each + shape[axis] * (each < 0)
        for each in (start_index or 0, shape[axis] if limit_index is None else limit_index)
    )
    return slice(
        operand,
        _along(axis, start, [0] * len(shape)),
        _along(axis, limit, shape),
        _along(axis, stride, [1] * len(shape)),
    )


def index_in_dim(operand: ArrayLike, index: int, axis: int = 0, keepdims: bool = True) -> Array:
    """One fixed slice along an axis."""
    return _core.squeeze(slice_in_dim(operand, index, index + 1 or None, 1, axis), () if keepdims else axis)


def _starts(indices: Any, allow_negative: bool | Sequence[bool]) -> Any:
    if allow_negative is True:
        return indices
    return [
        each if allowed else _core.maximum(each, 0)
        for each, allowed in zip(indices, np.broadcast_to(allow_negative, len(indices)), strict=True)
    ]


def dynamic_slice(
    operand: ArrayLike,
    start_indices: Any,
    slice_sizes: Sequence[int],
    *,
    allow_negative_indices: bool | Sequence[bool] = True,
) -> Array:
    """The block of these sizes at the starts, which may be traced, and are clamped so that it fits."""
    return _core.dynamic_slice(operand, _starts(start_indices, allow_negative_indices), slice_sizes)


def dynamic_update_slice(
    operand: ArrayLike, update: ArrayLike, start_indices: Any, *, allow_negative_indices: bool | Sequence[bool] = True
) -> Array:
    """The operand with such a block replaced."""
    return _core.dynamic_update_slice(operand, update, _starts(start_indices, allow_negative_indices))


def dynamic_slice_in_dim(
    operand: ArrayLike, start_index: ArrayLike, slice_size: int, axis: int = 0, **options: bool
) -> Array:
    """`dynamic_slice` along one axis."""
    shape = rnp.shape(operand)
    return dynamic_slice(
        operand, _along(axis, start_index, [0] * len(shape)), _along(axis, slice_size, shape), **options
    )


def dynamic_index_in_dim(
    operand: ArrayLike, index: ArrayLike, axis: int = 0, keepdims: bool = True, **options: bool
) -> Array:
    """One slice along an axis."""
    return _core.squeeze(dynamic_slice_in_dim(operand, index, 1, axis, **options), () if keepdims else axis)


def dynamic_update_slice_in_dim(
    operand: ArrayLike, update: ArrayLike, start_index: ArrayLike, axis: int, **options: bool
) -> Array:
    """`dynamic_update_slice` along one axis."""
    return dynamic_update_slice(operand, update, _along(axis, start_index, [0] * rnp.ndim(operand)), **options)


def dynamic_update_index_in_dim(
    operand: ArrayLike, update: ArrayLike, index: ArrayLike, axis: int, **options: bool
) -> Array:
    """The operand with one slice along an axis replaced."""
    block = update if rnp.ndim(update) == rnp.ndim(operand) else _core.expand_dims(update, axis)
    return dynamic_update_slice_in_dim(operand, block, index, axis, **options)


def index_take(src: ArrayLike, idxs: Sequence[ArrayLike], axes: Sequence[int]) -> Array:
    """The slices at vectors of positions, one for each of the axes, which wrap around."""
    x = _core.moveaxis(src, axes, range(len(axes)))
    return x[tuple(_core.remainder(each, size) for each, size in zip(idxs, x.shape, strict=False))]


class GatherScatterMode(enum.Enum):
    """What becomes of a window that is not all inside."""

    CLIP = "clip"
    FILL_OR_DROP = "fill"
    PROMISE_IN_BOUNDS = "promise_in_bounds"


class GatherDimensionNumbers(NamedTuple):
    """As in StableHLO, with the entries of a start along the last axis of the indices."""

    offset_dims: Sequence[int]
    collapsed_slice_dims: Sequence[int]
    start_index_map: Sequence[int]
    operand_batching_dims: Sequence[int] = ()
    start_indices_batching_dims: Sequence[int] = ()


class ScatterDimensionNumbers(NamedTuple):
    """The same five lists, under the names that they have for a scatter."""

    update_window_dims: Sequence[int]
    inserted_window_dims: Sequence[int]
    scatter_dims_to_operand_dims: Sequence[int]
    operand_batching_dims: Sequence[int] = ()
    scatter_indices_batching_dims: Sequence[int] = ()


def gather(
    operand: ArrayLike,
    start_indices: ArrayLike,
    dimension_numbers: GatherDimensionNumbers,
    slice_sizes: Sequence[int],
    *,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
    mode: Any = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The windows of these sizes at the starts."""
    return _core.gather(operand, start_indices, dimension_numbers, slice_sizes, out_of_range(mode, "clip"), fill_value)


def _scatter(combiner: Combiner) -> Callable[..., Array]:
    def scatter(
        operand: ArrayLike,
        scatter_indices: ArrayLike,
        updates: ArrayLike,
        dimension_numbers: ScatterDimensionNumbers,
        *,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        mode: Any = None,
    ) -> Array:
        """The operand with the updates combined, in order, into the windows at the starts."""
        return _core.scatter(operand, scatter_indices, updates, dimension_numbers, combiner, out_of_range(mode, "drop"))

    return scatter


scatter = _scatter(Combiner.set)
scatter_add = _scatter(Combiner.add)
scatter_mul = _scatter(Combiner.multiply)
scatter_min = _scatter(Combiner.min)
scatter_max = _scatter(Combiner.max)


def scatter_sub(
    operand: ArrayLike,
    scatter_indices: ArrayLike,
    updates: ArrayLike,
    dimension_numbers: ScatterDimensionNumbers,
    **options: Any,
) -> Array:
    """`scatter_add` of the negated updates."""
    return scatter_add(operand, scatter_indices, _core.negative(updates), dimension_numbers, **options)


def applied(func: Callable[[Array], Array], x: Array, counts: Array) -> Array:
    """Each element after so many applications of an elementwise function."""
    most = _core.max(counts, None, False, None, 0)
    return to_array(_core.fori_loop(0, most, lambda i, y: _core.where(i < counts, func(y), y).astype(x.dtype), x, None))


def scatter_apply(
    operand: ArrayLike,
    scatter_indices: ArrayLike,
    func: Callable[[Array], Array],
    dimension_numbers: ScatterDimensionNumbers,
    *,
    update_shape: Sequence[int] = (),
    **options: Any,
) -> Array:
    """The operand with the function applied once for each window that covers an element."""
    counts = scatter_add(
        rnp.zeros_like(operand, int), scatter_indices, rnp.ones(update_shape, int), dimension_numbers, **options
    )
    return applied(func, to_array(operand), counts)
