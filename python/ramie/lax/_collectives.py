"""Operations among the devices along named axes, or among the elements of a named `vmap`. They take trees."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from ramie import _core, tree
from ramie._arguments import axis_names, choose
from ramie._core import Array, Combine
from ramie._devices import device_put
from ramie.typing import ArrayLike

Groups: TypeAlias = Sequence[Sequence[int]] | None


def _listed(groups: Groups) -> Sequence[Sequence[int]]:
    return () if groups is None else groups


def _reduce(how: Combine, x: Any, axis_name: Any, groups: Groups) -> Any:
    def reduce(leaf: ArrayLike) -> Any:
        y = _core.reduce_over(how, leaf, axis_names(axis_name), _listed(groups))
        return y.item() if type(leaf) in (int, float) and not y._is_traced else y

    return tree.map(reduce, x)


def psum(x: Any, axis_name: Any, *, axis_index_groups: Groups = None) -> Any:
    """The sum over the axes. Of a plain number it is one, so `psum(1, axis)` is the size."""
    return _reduce(Combine.sum, x, axis_name, axis_index_groups)


def pmean(x: Any, axis_name: Any, *, axis_index_groups: Groups = None) -> Any:
    """The mean over the axes."""
    return _reduce(Combine.mean, x, axis_name, axis_index_groups)


def pmax(x: Any, axis_name: Any, *, axis_index_groups: Groups = None) -> Any:
    """The maximum over the axes. Its gradient goes to the devices that hold it."""
    return _reduce(Combine.max, x, axis_name, axis_index_groups)


def pmin(x: Any, axis_name: Any, *, axis_index_groups: Groups = None) -> Any:
    """The minimum over the axes. Its gradient goes to the devices that hold it."""
    return _reduce(Combine.min, x, axis_name, axis_index_groups)


def all_gather(x: Any, axis_name: Any, *, axis_index_groups: Groups = None, axis: int = 0, tiled: bool = False) -> Any:
    """The `x` of all the devices, stacked along a new axis or, if tiled, joined along one."""
    names, groups = axis_names(axis_name), _listed(axis_index_groups)
    return tree.map(lambda leaf: _core.all_gather(leaf, names, axis, tiled, groups), x)


def psum_scatter(
    x: Any, axis_name: Any, *, scatter_dimension: int = 0, axis_index_groups: Groups = None, tiled: bool = False
) -> Any:
    """This device's part of the sum of all."""
    names, groups = axis_names(axis_name), _listed(axis_index_groups)
    return tree.map(lambda leaf: _core.psum_scatter(leaf, names, scatter_dimension, tiled, groups), x)


def all_to_all(
    x: Any, axis_name: Any, split_axis: int, concat_axis: int, *, axis_index_groups: Groups = None, tiled: bool = False
) -> Any:
    """Sends each device its part along one axis, and joins what comes along another."""
    names, groups = axis_names(axis_name), _listed(axis_index_groups)
    return tree.map(lambda leaf: _core.all_to_all(leaf, names, split_axis, concat_axis, tiled, groups), x)


def ragged_all_to_all(
    operand: ArrayLike,
    output: ArrayLike,
    input_offsets: ArrayLike,
    send_sizes: ArrayLike,
    output_offsets: ArrayLike,
    recv_sizes: ArrayLike,
    *,
    axis_name: Any,
    axis_index_groups: Groups = None,
) -> Array:
    """`output`, with the runs of rows that this device is sent. `output_offsets` are places at the receivers."""
    runs = input_offsets, send_sizes, output_offsets, recv_sizes
    return _core.ragged_all_to_all(operand, output, *runs, axis_names(axis_name), _listed(axis_index_groups))


def ppermute(x: Any, axis_name: Any, perm: Iterable[Sequence[int]]) -> Any:
    """Each pair is a source and a target. A device that is sent nothing gets zeros."""
    pairs = [(int(source), int(target)) for source, target in perm]
    return tree.map(lambda leaf: _core.ppermute(leaf, axis_names(axis_name), pairs), x)


def pshuffle(x: Any, axis_name: Any, perm: Sequence[int]) -> Any:
    """Device i gets the `x` of device `perm[i]`."""
    return ppermute(x, axis_name, [(source, target) for target, source in enumerate(perm)])


def pbroadcast(x: Any, axis_name: Any, source: int) -> Any:
    """The `x` of one device."""
    return tree.map(lambda leaf: all_gather(leaf, axis_name)[source], x)


def pswapaxes(x: Any, axis_name: Any, axis: int, *, axis_index_groups: Groups = None) -> Any:
    """Exchanges an axis of `x` with that of the devices."""
    return all_to_all(x, axis_name, axis, axis, axis_index_groups=axis_index_groups)


def axis_index(axis_name: Any) -> Array:
    """This device's position along the axes."""
    return _core.axis_index(axis_names(axis_name))


def axis_size(axis_name: Any) -> int:
    """How many devices there are along the axes."""
    return _core.axis_size(axis_names(axis_name))


def pvary(x: Any, axis_name: Any) -> Any:
    """`x`, as varying along the axes, so that a gradient by it is each device's own."""
    return tree.map(lambda leaf: _core.pvary(leaf, axis_names(axis_name)), x)


def pcast(x: Any, axis_name: Any, *, to: str) -> Any:
    """JAX's newer name for `pvary`."""
    return choose("to", to, {"varying": pvary})(x, axis_name)


def with_sharding_constraint(x: Any, shardings: Any) -> Any:
    """`device_put`, by the name that JAX has for it under `jit`."""
    return device_put(x, shardings)
