"""Resampling, as in `jax.image`."""

from collections.abc import Sequence
from typing import Any

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, Kernel
from ramie.typing import ArrayLike

__all__ = ["ResizeMethod", "resize", "scale_and_translate"]


class ResizeMethod:
    """The kernels, which also go by their names."""

    NEAREST, LINEAR, CUBIC, LANCZOS3, LANCZOS5 = "nearest", "linear", "cubic", "lanczos3", "lanczos5"


_KERNELS = {**Kernel.__members__, "triangle": Kernel.linear}
_KERNELS |= {prefix + name: Kernel[name] for prefix in ("bi", "tri") for name in ("linear", "cubic")}


def resize(image: ArrayLike, shape: Sequence[int], method: str, antialias: bool = True, precision: Any = None) -> Array:
    """The image in another shape. Pixels have their values at their centres."""
    return _core.resize(image, shape, choose("method", method, _KERNELS), antialias)


def scale_and_translate(
    image: ArrayLike,
    shape: Sequence[int],
    spatial_dims: Sequence[int],
    scale: ArrayLike,
    translation: ArrayLike,
    method: str,
    antialias: bool = True,
    precision: Any = None,
) -> Array:
    """The image with each place p moved to `p * scale + translation`."""
    kernel = choose("method", method, _KERNELS)
    return _core.scale_and_translate(image, shape, spatial_dims, scale, translation, kernel, antialias)
