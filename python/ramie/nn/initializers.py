"""Initialisers, as in `jax.nn.initializers`: functions of a key, a shape and a dtype."""

from collections.abc import Callable
from typing import TypeAlias

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array
from ramie.typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "Initializer", "constant", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "kaiming_normal",
    "kaiming_uniform", "lecun_normal", "lecun_uniform", "normal", "ones", "orthogonal", "truncated_normal", "uniform",
    "variance_scaling", "xavier_normal", "xavier_uniform", "zeros",
]  # fmt: skip

Initializer: TypeAlias = Callable[..., Array]


def _from_core(how: object) -> Initializer:
    def initialize(key: ArrayLike, shape: Shape, dtype: DTypeLike = None) -> Array:
        """An array of that shape and dtype."""
        return _core.initialize(how, key, shape, float if dtype is None else dtype)

    return initialize


def constant(value: ArrayLike) -> Initializer:
    """The value, broadcast."""
    return _from_core(_core.constant_initializer(value))


zeros = constant(0)
ones = constant(1)


def uniform(scale: float = 0.01) -> Initializer:
    """From 0 up to `scale`."""
    return _from_core(_core.uniform_initializer(scale))


def normal(stddev: float = 0.01) -> Initializer:
    """Normal around 0."""
    return _from_core(_core.normal_initializer(stddev))


def truncated_normal(stddev: float = 0.01) -> Initializer:
    """A normal within two deviations, which is then scaled."""
    return _from_core(_core.truncated_initializer(stddev))


def orthogonal(scale: float = 1.0) -> Initializer:
    """Orthonormal columns, or rows if those are fewer, times `scale`."""
    return _from_core(_core.orthogonal_initializer(scale))


def variance_scaling(scale: float, mode: str, distribution: str) -> Initializer:
    """With a variance of `scale` over the fan. The last two axes are the inputs and the outputs."""
    fan = choose("mode", mode, {"fan_in": 0, "fan_out": 1, "fan_avg": 2})
    kind = choose("distribution", distribution, {"truncated_normal": 0, "normal": 1, "uniform": 2})
    return _from_core(_core.variance_scaling(scale, fan, kind))


def lecun_normal() -> Initializer:
    """A truncated normal, with a variance of 1 over the inputs."""
    return variance_scaling(1, "fan_in", "truncated_normal")


def lecun_uniform() -> Initializer:
    """Uniform, with a variance of 1 over the inputs."""
    return variance_scaling(1, "fan_in", "uniform")


def he_normal() -> Initializer:
    """A truncated normal, with a variance of 2 over the inputs."""
    return variance_scaling(2, "fan_in", "truncated_normal")


def he_uniform() -> Initializer:
    """Uniform, with a variance of 2 over the inputs."""
    return variance_scaling(2, "fan_in", "uniform")


def glorot_normal() -> Initializer:
    """A truncated normal, with a variance of 1 over the mean of inputs and outputs."""
    return variance_scaling(1, "fan_avg", "truncated_normal")


def glorot_uniform() -> Initializer:
    """Uniform, with a variance of 1 over the mean of inputs and outputs."""
    return variance_scaling(1, "fan_avg", "uniform")


kaiming_normal, kaiming_uniform = he_normal, he_uniform
xavier_normal, xavier_uniform = glorot_normal, glorot_uniform
