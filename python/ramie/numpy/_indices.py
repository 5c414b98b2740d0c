"""Making indices, and converting them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie._vmap import vmap
from ramie.numpy._creation import arange, asarray, linspace, meshgrid, ones, zeros
from ramie.numpy._layout import concatenate
from ramie.numpy._sets import nonzero
from ramie.typing import ArrayLike, DTypeLike


def indices(dimensions: Sequence[int], dtype: DTypeLike = None, sparse: bool = False) -> Any:
    """For each axis of a grid, the position along it of each element."""
    lines = meshgrid(*(arange(size, dtype=dtype) for size in dimensions), sparse=sparse, indexing="ij")
    return tuple(lines) if sparse else _core.stack(lines, 0) if lines else zeros(0, dtype or int)


def fromfunction(function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any) -> Any:
    """`function` of each element's position."""

    def of_position(*position: Array) -> Any:
        return function(*position, **kwargs)

    for axis in reversed(range(len(shape))):
        of_position = vmap(of_position, in_axes=tuple(0 if i == axis else None for i in range(len(shape))))
    return of_position(*(arange(size, dtype=dtype) for size in shape))


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that choose the crossings of these, one vector for each axis."""
    lines = [asarray(x) if np.size(x) else zeros(0, int) for x in args]
    return tuple(meshgrid(*(nonzero(x)[0] if x.dtype == bool else x for x in lines), sparse=True, indexing="ij"))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements that `tril` keeps."""
    return tuple(map(asarray, np.tril_indices(n, k, m)))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements that `triu` keeps."""
    return tuple(map(asarray, np.triu_indices(n, k, m)))


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    if n < 0 or ndim < 0:
        raise _core.Error(f"n={n} and ndim={ndim} must not be negative")
    return (arange(n),) * ndim


def _shaped_like(x: ArrayLike) -> np.ndarray[Any, Any]:
    return np.broadcast_to(0, np.shape(x))


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for a matrix."""
    return tuple(map(asarray, np.tril_indices_from(_shaped_like(arr), k)))


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for a matrix."""
    return tuple(map(asarray, np.triu_indices_from(_shaped_like(arr), k)))


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for an array whose axes have one size."""
    return tuple(map(asarray, np.diag_indices_from(_shaped_like(arr))))


def mask_indices(
    n: int, mask_func: Callable[..., ArrayLike], k: int = 0, *, size: int | None = None
) -> tuple[Array, ...]:
    """The indices of what a function such as `triu` keeps of a square matrix."""
    return nonzero(mask_func(ones((n, n)), k), size=size)


def ravel_multi_index(
    multi_index: Sequence[ArrayLike],
    dims: Sequence[int],
    mode: str = "raise",
    order: str = "C",
    *,
    dtype: DTypeLike = None,
) -> Array:
    """Positions in the flattened array. Out of range it does "raise", "clip" or "wrap"."""
    pairs = list(zip(map(to_array, multi_index), dims, strict=True))
    flat = zeros((), dtype or int)
    for index, size in pairs if choose("order", order, {"C": True, "F": False}) else reversed(pairs):
        if index.dtype.kind not in "iu":
            raise _core.Error(f"ravel_multi_index needs integers, not {index.dtype}")
        flat = flat * size + in_range(index.astype(dtype or _core.add(flat, index).dtype), size, mode)
    return flat


def in_range(index: Array, size: int, mode: str) -> Array:
    if choose("mode", mode, {"raise": False, "clip": False, "wrap": True, "ignore": True}):
        return index % size if mode == "wrap" else index
    clipped = _core.minimum(_core.maximum(index, 0), size - 1)
    if mode == "raise":
        _core.check((clipped == index).all(), f"an index is out of range for a size of {size}")
    return clipped


class _Grid:
    """Indexed by slices, it gives their grid. An imaginary step is a count, and then the stop is included."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _line(key)
        lines = [_line(each) for each in key]
        dtype = _core.result_type(lines)[0]
        grids = meshgrid(*(line.astype(dtype) for line in lines), sparse=self._sparse, indexing="ij")
        return list(grids) if self._sparse else _core.stack(grids, 0)


def _line(key: slice) -> Array:
    start = 0 if key.start is None else key.start
    if np.iscomplexobj(key.step):
        return asarray(linspace(start, key.stop, int(abs(key.step))))
    return arange(start, key.stop, key.step)


class _Joiner:
    """Indexed by arrays and slices, it joins them. A first string has NumPy's directions."""

    def __init__(self, *directions: int) -> None:
        self._directions = directions

    def __getitem__(self, key: Any) -> Array:
        items = list(key) if isinstance(key, tuple) else [key]
        text = items.pop(0) if items and isinstance(items[0], str) else ""
        given = [] if text in ("", "r", "c") else [int(part) for part in text.split(",")]
        axis, rank, place = (*given, *self._directions[len(given) :])
        parts = []
        for item in items:
            x = _line(item) if isinstance(item, slice) else asarray(item)
            added = max(rank - x.ndim, 0)
            before = min(place if place >= 0 else place + added + 1, added)
            parts.append(x.reshape((1,) * before + x.shape + (1,) * (added - before)))
        joined = concatenate(parts, axis)
        return _core.expand_dims(joined, int(text == "c")) if text in ("r", "c") and joined.ndim == 1 else joined


mgrid, ogrid = _Grid(sparse=False), _Grid(sparse=True)
r_, c_ = _Joiner(0, 1, -1), _Joiner(-1, 2, 0)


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
