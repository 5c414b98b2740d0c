"""Norms."""

import math
from typing import Any

from ramie import _core
from ramie._arguments import normalize_axis
from ramie._core import Array, to_array
from ramie.typing import ArrayLike, Axis

__all__ = ["norm", "vector_norm"]


def vector_norm(x: ArrayLike, /, *, axis: Axis = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of the elements along the axes, taken as one vector."""
    if isinstance(ord, str):
        raise _core.Error(f"ord={ord!r} is not a vector norm")
    return _core.vector_norm(x, ord, axis, keepdims)


def norm(x: ArrayLike, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Array:
    """A vector norm along one axis, or a matrix norm along two. Those that need singular values are not supported."""
    x = to_array(x)
    axes = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
    if ord is None or (ord == "fro" and len(axes) == 2):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2 or ord not in (1, -1, math.inf, -math.inf):
        raise _core.Error(f"ord={ord!r} is not supported for {len(axes)} axes")
    rows, columns = (normalize_axis(each, x.ndim) for each in axes)
    sums = vector_norm(x, axis=rows if abs(ord) == 1 else columns, keepdims=True, ord=1)
    return (_core.max if ord > 0 else _core.min)(sums, axes, keepdims)
