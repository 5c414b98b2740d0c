"""Normalisations. The features are the last axis, and statistics are taken in float32 at least."""

from typing import Any

from ramie import _core
from ramie._arguments import axis_names
from ramie._core import Array
from ramie.nn._module import Mode, Module
from ramie.nn._variables import Param, State
from ramie.typing import ArrayLike, DTypeLike


class _Affine(Module):
    scale: Param
    bias: Param
    epsilon: float

    def __init__(
        self,
        features: int,
        *,
        epsilon: float = 1e-6,
        use_scale: bool = True,
        use_bias: bool = True,
        param_dtype: DTypeLike = "float32",
    ) -> None:
        self.scale, self.bias = map(Param, _core.initial_affine(features, use_scale, use_bias, param_dtype))
        self.epsilon = epsilon


class LayerNorm(_Affine):
    """Normalises the features of each position."""

    def __call__(self, x: ArrayLike) -> Array:
        return _core.layer_norm(x, self.scale.value, self.bias.value, self.epsilon)


class RMSNorm(Module):
    """Divides the features of each position by their root mean square."""

    scale: Param
    epsilon: float

    def __init__(
        self, features: int, *, epsilon: float = 1e-6, use_scale: bool = True, param_dtype: DTypeLike = "float32"
    ) -> None:
        self.scale = Param(_core.initial_affine(features, use_scale, False, param_dtype)[0])
        self.epsilon = epsilon

    def __call__(self, x: ArrayLike) -> Array:
        return _core.rms_norm(x, self.scale.value, self.epsilon)


class GroupNorm(_Affine):
    """Normalises each group of features, over all axes but the first. Its options are those of `LayerNorm`."""

    groups: int

    def __init__(self, features: int, groups: int, **options: Any) -> None:
        super().__init__(features, **options)
        self.groups = groups

    def __call__(self, x: ArrayLike) -> Array:
        return _core.group_norm(x, self.scale.value, self.bias.value, self.epsilon, self.groups)


class BatchNorm(_Affine):
    """Normalises each feature over all other axes. Its other options are those of `LayerNorm`.

    In training it uses the batch's statistics, and keeps running averages in "batch_stats", of which each call keeps
    the share `momentum`. In eval mode it uses those. The batch may also be spread over `axis_name`.
    """

    mean: State
    variance: State
    momentum: float
    mode: Mode
    axis_name: tuple[str, ...]

    def __init__(
        self,
        features: int,
        *,
        momentum: float = 0.99,
        epsilon: float = 1e-5,
        axis_name: Any = None,
        param_dtype: DTypeLike = "float32",
        **options: Any,
    ) -> None:
        super().__init__(features, epsilon=epsilon, param_dtype=param_dtype, **options)
        self.mean, self.variance = (State(x, "batch_stats") for x in _core.initial_moments(features, param_dtype))
        self.momentum = momentum
        self.mode = Mode.train
        self.axis_name = axis_names(axis_name)

    def __call__(self, x: ArrayLike) -> Array:
        momentum = None if self.mode == Mode.eval else self.momentum
        y, *running = _core.batch_norm(
            x, self.scale.value, self.bias.value, self.epsilon, self.mean, self.variance, momentum, self.axis_name
        )
        if momentum is not None:
            self.mean.value, self.variance.value = running
        return y
