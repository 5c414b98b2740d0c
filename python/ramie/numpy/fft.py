"""Discrete Fourier transforms, as in `jax.numpy.fft`."""

from collections.abc import Callable, Sequence

import numpy as np

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, Device, Norm
from ramie._omitted import explain_missing
from ramie.numpy._creation import placed
from ramie.typing import ArrayLike, Axis, DTypeLike

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip
__getattr__ = explain_missing(__name__)

Sizes = Sequence[int] | None


def transformed(transform: Callable[..., Array], a: ArrayLike, s: Sizes, axes: Sizes, norm: str | None) -> Array:
    if axes is None and s is not None:
        axes = range(-len(s), 0)
    sizes = (
        () if s is None or axes is None else [np.shape(a)[i] if n == -1 else n for n, i in zip(s, axes, strict=True)]
    )
    return transform(a, axes, sizes, choose("norm", norm or "backward", Norm.__members__))


def _forms(transform: Callable[..., Array], what: str) -> tuple[Callable[..., Array], ...]:
    def one(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
        if n is not None and n < 1:
            raise _core.Error(f"{one.__name__} needs a positive length, not n={n}")
        return transformed(transform, a, None if n is None else [n], [axis], norm)

    def two(a: ArrayLike, s: Sizes = None, axes: Sequence[int] = (-2, -1), norm: str | None = None) -> Array:
        if len(axes) != 2:
            raise _core.Error(f"{two.__name__} needs two axes, not {axes}")
        return transformed(transform, a, s, axes, norm)

    def many(a: ArrayLike, s: Sizes = None, axes: Sizes = None, norm: str | None = None) -> Array:
        return transformed(transform, a, s, axes, norm)

    for form, suffix, where in (one, "", "one axis"), (two, "2", "two axes"), (many, "n", "any axes: by default, all"):
        form.__name__ = form.__qualname__ = transform.__name__ + suffix
        form.__doc__ = f"{what} along {where}."
    return one, two, many


fft, fft2, fftn = _forms(_core.fft, "The transform")
ifft, ifft2, ifftn = _forms(_core.ifft, "The inverse transform")
rfft, rfft2, rfftn = _forms(_core.rfft, "The first half of the transform of a real signal,")
irfft, irfft2, irfftn = _forms(_core.irfft, "The real signal with half of a spectrum,")

_OPPOSITE = {"backward": "forward", "forward": "backward", "ortho": "ortho"}


def hfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The real transform of a Hermitian signal, from its first half."""
    return irfft(_core.conj(a), n, axis, choose("norm", norm or "backward", _OPPOSITE))


def ihfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The inverse of `hfft`."""
    return _core.conj(rfft(a, n, axis, choose("norm", norm or "backward", _OPPOSITE)))


def fftfreq(n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Device | None = None) -> Array:
    """The frequencies of `fft`, for n samples that are `d` apart."""
    return placed(_core.fftfreq(n, d, dtype), device)


def rfftfreq(n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Device | None = None) -> Array:
    """The frequencies of `rfft`."""
    return placed(_core.rfftfreq(n, d, dtype), device)


def fftshift(x: ArrayLike, axes: Axis = None) -> Array:
    """With the frequency 0 in the middle."""
    return _core.fftshift(x, axes)


def ifftshift(x: ArrayLike, axes: Axis = None) -> Array:
    """The inverse of `fftshift`."""
    return _core.ifftshift(x, axes)
