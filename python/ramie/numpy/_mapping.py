"""Functions of scalars, or of a few axes, applied to whole arrays."""

import functools
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ramie import _core, tree
from ramie._arguments import normalize_axis
from ramie._core import Array, to_array
from ramie._vmap import vmap
from ramie.typing import ArrayLike

_CORES = r"\((?:\w+(?:,\w+)*)?\)(?:,\((?:\w+(?:,\w+)*)?\))*"


def _parse(signature: str) -> list[list[list[str]]]:
    text = signature.replace(" ", "")
    if not re.fullmatch(f"{_CORES}->{_CORES}", text):
        raise _core.Error(f"{signature!r} is no signature such as '(m,n),(n)->(m)'")
    return [[re.findall(r"\w+", core) for core in re.findall(r"\(.*?\)", side)] for side in text.split("->")]


def _batch_shape(x: Array, core: list[str], sizes: dict[str, int]) -> tuple[int, ...]:
    split = x.ndim - len(core)
    if split < 0 or any(sizes.setdefault(name, size) != size for name, size in zip(core, x.shape[split:], strict=True)):
        raise _core.Error(f"an array of shape {x.shape} does not end in the axes {core}, where the sizes are {sizes}")
    return x.shape[:split]


def vectorize(
    pyfunc: Callable[..., Any], *, excluded: Collection[int | str] = frozenset(), signature: str | None = None
) -> Callable[..., Any]:
    """`pyfunc`, which takes scalars or the axes of a signature such as "(m,n),(n)->(m)", with the others broadcast."""
    inputs, outputs = _parse(signature) if signature else (None, None)

    @functools.wraps(pyfunc, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        if set(kwargs) - set(excluded):
            raise _core.Error(f"the keyword arguments {sorted(kwargs)} must be among those excluded")
        positions = [i for i in range(len(args)) if i not in excluded]
        cores = dict(zip(positions, inputs or [[]] * len(positions), strict=True))
        arrays = {i: to_array(args[i]) for i in positions if args[i] is not None}
        sizes: dict[str, int] = {}
        own = [_batch_shape(x, cores[i], sizes) for i, x in arrays.items()]
        batch = np.broadcast_shapes(*own)

        def call(*slices: Array) -> Any:
            result = pyfunc(*(dict(enumerate(args)) | dict(zip(arrays, slices, strict=True))).values(), **kwargs)
            for y, core in zip(tree.leaves(result), outputs or [[]] * len(tree.leaves(result)), strict=True):
                if _batch_shape(to_array(y), core, sizes):
                    raise _core.Error(f"the function gave an array of shape {np.shape(y)} for the axes {core}")
            return result

        is_mapped = [
            [len(shape) >= -axis and shape[axis] == size for shape in own]
            for axis, size in enumerate(batch, -len(batch))
        ]
        for flags in reversed(is_mapped):
            call = vmap(call, in_axes=tuple(0 if flag else None for flag in flags))
        repeated = ([i for i, size in enumerate(shape) if size != batch[i - len(shape)]] for shape in own)
        return call(*map(_core.squeeze, arrays.values(), repeated))

    return mapped


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Any:
    """`func1d` of each line along an axis. The axes of its result take that one's place."""
    x = to_array(arr)
    axis = normalize_axis(axis, x.ndim)

    def of_line(line: Array) -> Any:
        return func1d(line, *args, **kwargs)

    for _ in range(x.ndim - axis - 1):
        of_line = vmap(of_line, in_axes=-1, out_axes=-1)
    for _ in range(axis):
        of_line = vmap(of_line)
    return of_line(x)


def apply_over_axes(func: Callable[[Array, int], Array], a: ArrayLike, axes: Sequence[int]) -> Array:
    """`func(a, axis)` for each axis in turn. One that it removes is put back with size 1."""
    x = to_array(a)
    for axis in axes:
        y = func(x, axis)
        if x.ndim - y.ndim not in (0, 1):
            raise _core.Error(f"the function made shape {y.shape} of {x.shape}")
        x = y if y.ndim == x.ndim else _core.expand_dims(y, axis)
    return x
