"""Cosine transforms of type 2."""

from collections.abc import Callable, Sequence

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, Norm
from ramie.typing import ArrayLike

__all__ = ["dct", "dctn", "idct", "idctn"]


def _cosine(
    transform: Callable[..., Array],
    x: ArrayLike,
    type: int,
    sizes: Sequence[int] | None,
    axes: Sequence[int] | None,
    norm: str | None,
) -> Array:
    choose("type", str(type), {"2": None})
    if axes is None and sizes is not None:
        axes = range(-len(sizes), 0)
    return transform(x, axes, () if sizes is None else sizes, choose("norm", norm or "backward", Norm.__members__))


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
) -> Array:
    """Along the axes: by default, all."""
    return _cosine(_core.dct, x, type, s, axes, norm)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
) -> Array:
    """Its inverse."""
    return _cosine(_core.idct, x, type, s, axes, norm)


def dct(x: ArrayLike, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """Along one axis."""
    return dctn(x, type, None if n is None else [n], [axis], norm)


def idct(x: ArrayLike, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """Its inverse."""
    return idctn(x, type, None if n is None else [n], [axis], norm)
