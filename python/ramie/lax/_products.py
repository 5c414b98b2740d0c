"""Products and Fourier transforms, as in `jax.lax`."""

import enum
from collections.abc import Sequence
from typing import Any

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie.numpy._creation import placed
from ramie.numpy._products import product_in
from ramie.typing import ArrayLike, DTypeLike


class Precision(enum.Enum):
    """What JAX's products can be asked for. Ramie's always have the highest."""

    DEFAULT = 0
    HIGH = 1
    HIGHEST = 2


def dot_general(
    lhs: ArrayLike,
    rhs: ArrayLike,
    dimension_numbers: Any,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    *,
    out_sharding: Any = None,
) -> Array:
    """A product by ((axes of lhs to sum over, those of rhs), (batch axes of lhs, those of rhs))."""
    contracted, batch = dimension_numbers
    return placed(
        product_in(preferred_element_type, lambda a, b: _core.dot_general(a, b, *contracted, *batch), lhs, rhs),
        out_sharding,
    )


def dot(lhs: ArrayLike, rhs: ArrayLike, *, dimension_numbers: Any = None, **options: Any) -> Array:
    """`dot_general`, by default of the last axis with the first."""
    return dot_general(lhs, rhs, dimension_numbers or (((-1,), (0,)), ((), ())), **options)


def batch_matmul(lhs: ArrayLike, rhs: ArrayLike, precision: Any = None) -> Array:
    """The product of the last two axes."""
    return _core.matmul(lhs, rhs)


def ragged_dot(
    lhs: ArrayLike,
    rhs: ArrayLike,
    group_sizes: ArrayLike,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """Each run of rows of `lhs` times its own matrix of `rhs`. It does the work of all the pairs."""
    rows, ends = to_array(lhs), _core.cumsum(group_sizes, 0, False)[:, None, None]
    place = _core.arange(0, len(rows), 1)[:, None]
    own = _core.where((place < ends) & (place >= ends - _core.reshape(group_sizes, ends.shape)), rows, 0)
    return dot_general(own, rhs, (((0, 2), (0, 1)), ((), ())), None, preferred_element_type)


class FftType(enum.IntEnum):
    """Which transform `fft` is."""

    FFT = 0
    IFFT = 1
    RFFT = 2
    IRFFT = 3


def fft(x: ArrayLike, fft_type: FftType | str, fft_lengths: Sequence[int]) -> Array:
    """A transform along the last axes, along which the signal has these lengths."""
    transforms = {"FFT": _core.fft, "IFFT": _core.ifft, "RFFT": _core.rfft, "IRFFT": _core.irfft}
    transform = choose("fft_type", getattr(fft_type, "name", str(fft_type)).upper(), transforms)
    return transform(x, range(-len(fft_lengths), 0), fft_lengths, _core.Norm.backward)
