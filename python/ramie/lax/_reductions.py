"""Reductions, running totals and sorts, under the names and arguments of `jax.lax`."""

from collections.abc import Callable, Sequence
from typing import Any

from ramie import _core, tree
from ramie import numpy as rnp
from ramie._core import Array, to_array
from ramie.lax._elementwise import mul
from ramie.typing import ArrayLike, DTypeLike

_OWN: dict[object, Callable[..., Array]] = {
    _core.add: _core.sum,
    _core.multiply: _core.prod,
    mul: _core.prod,
    _core.maximum: _core.max,
    _core.minimum: _core.min,
}


def unwrapped(computation: object) -> object:
    """The core's function, if this is its `ufunc`."""
    return computation._function if isinstance(computation, rnp.ufunc) else computation


def reduce(operands: Any, init_values: Any, computation: Callable[[Any, Any], Any], dimensions: Sequence[int]) -> Any:
    """Reduces a tree of arrays of one shape by an associative function of two trees of scalars."""
    leaves, structure = tree.flatten(operands)
    leaves = [to_array(x) for x in leaves]
    starts = [_core.astype(start, x.dtype) for start, x in zip(tree.leaves(init_values), leaves, strict=True)]
    if own := _OWN.get(unwrapped(computation)):
        return structure.unflatten([own(leaves[0], dimensions, False, None, starts[0]).astype(leaves[0].dtype)])

    def combine(left: list[Array], right: list[Array]) -> list[Any]:
        return tree.leaves(computation(structure.unflatten(left), structure.unflatten(right)))

    return structure.unflatten(_core.reduce(leaves, starts, combine, dimensions))


def reduce_sum(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The sum, in the operand's dtype."""
    return to_array(reduce(operand, 0, _core.add, axes))


def reduce_prod(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The product, in the operand's dtype."""
    return to_array(reduce(operand, 1, _core.multiply, axes))


def reduce_max(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The maximum."""
    return _core.max(operand, axes, False)


def reduce_min(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The minimum."""
    return _core.min(operand, axes, False)


def reduce_and(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The bits that are set in all."""
    return ~reduce_or(_core.bitwise_not(operand), axes)


def reduce_or(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The bits that are set in any."""
    return to_array(reduce(operand, 0, _core.bitwise_or, axes))


def reduce_xor(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The bits that are set in an odd number."""
    return to_array(reduce(operand, 0, _core.bitwise_xor, axes))


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    """The first position of the maximum."""
    return _core.astype(_core.argmax(operand, axis, False), index_dtype)


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    """The first position of the minimum."""
    return _core.astype(_core.argmin(operand, axis, False), index_dtype)


def _running(totals: Callable[..., Array], what: str) -> Callable[..., Array]:
    def running(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
        return totals(operand, axis, reverse)

    running.__doc__ = f"Running {what} along an axis."
    return running


cumsum = _running(_core.cumsum, "sums")
cumprod = _running(_core.cumprod, "products")
cummax = _running(_core.cummax, "maxima")
cummin = _running(_core.cummin, "minima")
cumlogsumexp = _running(_core.cumlogsumexp, "`logsumexp`")


def sort(operand: Any, dimension: int = -1, is_stable: bool = True, num_keys: int = 1) -> Any:
    """An array in order, or several in the order of the first `num_keys`. It is always stable."""
    if not isinstance(operand, Sequence):
        return _core.sort(operand, dimension, False)
    if not 1 <= num_keys <= len(operand) or len({rnp.shape(x) for x in operand}) > 1:
        raise _core.Error(f"sort needs arrays of one shape, and from 1 to {len(operand)} of them as keys")
    order = _core.lexsort(operand[:num_keys], dimension)
    return tuple(rnp.take_along_axis(x, order, dimension) for x in operand)


def sort_key_val(keys: ArrayLike, values: ArrayLike, dimension: int = -1, is_stable: bool = True) -> Any:
    """Both, in the order of the keys."""
    return sort((keys, values), dimension)


def top_k(operand: ArrayLike, k: int, *, axis: int = -1, is_stable: bool = True) -> tuple[Array, Array]:
    """The k largest along an axis, and their positions."""
    values, places = _core.top_k(_core.moveaxis(operand, axis, -1), k)
    return _core.moveaxis(values, -1, axis), _core.moveaxis(places, -1, axis)


def approx_max_k(
    operand: ArrayLike, k: int, reduction_dimension: int = -1, *effort: Any, **named_effort: Any
) -> tuple[Array, Array]:
    """`top_k`, which is exact."""
    return top_k(operand, k, axis=reduction_dimension)


def approx_min_k(
    operand: ArrayLike, k: int, reduction_dimension: int = -1, *effort: Any, **named_effort: Any
) -> tuple[Array, Array]:
    """The k smallest floats along an axis, and their positions."""
    values, places = top_k(_core.negative(operand), k, axis=reduction_dimension)
    return -values, places
