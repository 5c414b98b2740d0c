"""Initialisers, as in `jax.nn.initializers`: functions of a key, a shape and a dtype."""

from collections.abc import Callable
from typing import TypeAlias

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array
from ramie.typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "Initializer", "constant", "delta_orthogonal", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform",
    "kaiming_normal", "kaiming_uniform", "lecun_normal", "lecun_uniform", "normal", "ones", "orthogonal",
    "truncated_normal", "uniform", "variance_scaling", "xavier_normal", "xavier_uniform", "zeros",
]  # fmt: skip

Initializer: TypeAlias = Callable[..., Array]


def _from_core(how: object, default: DTypeLike) -> Initializer:
    def initialize(key: ArrayLike, shape: Shape, dtype: DTypeLike = default) -> Array:
        """An array of that shape and dtype."""
        return _core.initialize(how, key, shape, float if dtype is None else dtype)

    return initialize


def constant(value: ArrayLike, dtype: DTypeLike = None) -> Initializer:
    """The value, broadcast."""
    return _from_core(_core.constant_initializer(value), dtype)


zeros = constant(0)
ones = constant(1)


def uniform(scale: float = 0.01, dtype: DTypeLike = None) -> Initializer:
    """From 0 up to `scale`."""
    return _from_core(_core.uniform_initializer(scale), dtype)


def normal(stddev: float = 0.01, dtype: DTypeLike = None) -> Initializer:
    """Normal around 0."""
    return _from_core(_core.normal_initializer(stddev), dtype)


def truncated_normal(stddev: float = 0.01, dtype: DTypeLike = None, lower: float = -2, upper: float = 2) -> Initializer:
    """A standard normal between the bounds, which is then scaled."""
    return _from_core(_core.truncated_initializer(stddev, lower, upper), dtype)


def orthogonal(scale: float = 1.0, column_axis: int = -1, dtype: DTypeLike = None) -> Initializer:
    """Orthonormal columns, or rows if those are fewer, times `scale`."""
    return _from_core(_core.orthogonal_initializer(scale, column_axis, False), dtype)


def delta_orthogonal(scale: float = 1.0, column_axis: int = -1, dtype: DTypeLike = None) -> Initializer:
    """For a convolution: an orthogonal matrix at the middle of the window, and zeros around it."""
    return _from_core(_core.orthogonal_initializer(scale, column_axis, True), dtype)


def variance_scaling(
    scale: float,
    mode: str,
    distribution: str,
    in_axis: Shape = -2,
    out_axis: Shape = -1,
    batch_axis: Shape = (),
    dtype: DTypeLike = None,
) -> Initializer:
    """With a variance of `scale` over the fan."""
    fan = choose("mode", mode, {"fan_in": 0, "fan_out": 1, "fan_avg": 2, "fan_geo_avg": 3})
    kind = choose("distribution", distribution, {"truncated_normal": 0, "normal": 1, "uniform": 2})
    return _from_core(_core.variance_scaling(scale, fan, kind, in_axis, out_axis, batch_axis), dtype)


def _named(scale: float, mode: str, distribution: str) -> Callable[..., Initializer]:
    def make(in_axis: Shape = -2, out_axis: Shape = -1, batch_axis: Shape = (), dtype: DTypeLike = None) -> Initializer:
        return variance_scaling(scale, mode, distribution, in_axis, out_axis, batch_axis, dtype)

    make.__doc__ = f"`variance_scaling({scale}, {mode!r}, {distribution!r})`."
    return make


lecun_normal, lecun_uniform = _named(1, "fan_in", "truncated_normal"), _named(1, "fan_in", "uniform")
he_normal, he_uniform = _named(2, "fan_in", "truncated_normal"), _named(2, "fan_in", "uniform")
glorot_normal, glorot_uniform = _named(1, "fan_avg", "truncated_normal"), _named(1, "fan_avg", "uniform")
kaiming_normal, kaiming_uniform = he_normal, he_uniform
xavier_normal, xavier_uniform = glorot_normal, glorot_uniform
