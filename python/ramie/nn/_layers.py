"""Layers, with the fields and paths of those in C++, whose mathematics they call."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array
from ramie.nn import initializers
from ramie.nn._module import Mode, Module, Rng, require_stream
from ramie.nn._variables import Param
from ramie.nn.initializers import Initializer
from ramie.typing import ArrayLike, DTypeLike, Shape

Padding: TypeAlias = str | int | Sequence[int | tuple[int, int]]

_LECUN = initializers.lecun_normal()
_ORTHOGONAL = initializers.orthogonal()
_BY_WIDTH = initializers.variance_scaling(1, "fan_out", "normal")


def _drawing(init: Initializer, rng: Rng, dtype: DTypeLike) -> Callable[[tuple[int, ...]], Array]:
    return lambda shape: init(require_stream(rng).next(), shape, dtype)


class Linear(Module):
    """`x @ weight + bias`, along the last axis."""

    weight: Param
    bias: Param

    def __init__(
        self,
        inputs: int,
        outputs: int,
        rng: Rng,
        *,
        use_bias: bool = True,
        init: Initializer = _LECUN,
        param_dtype: DTypeLike = "float32",
    ) -> None:
        draw = _drawing(init, rng, param_dtype)
        self.weight, self.bias = map(Param, _core.initial_weights(inputs, outputs, (), 1, use_bias, param_dtype, draw))

    def __call__(self, x: ArrayLike) -> Array:
        return _core.linear(x, self.weight, self.bias.value)


class Embedding(Module):
    """A row for each id. One that is out of range gives NaN."""

    weight: Param

    def __init__(
        self, rows: int, width: int, rng: Rng, *, init: Initializer = _BY_WIDTH, param_dtype: DTypeLike = "float32"
    ) -> None:
        self.weight = Param(_drawing(init, rng, param_dtype)((rows, width)))

    def __call__(self, ids: ArrayLike) -> Array:
        return _core.embed(ids, self.weight)

    def attend(self, x: ArrayLike) -> Array:
        """The product of `x` with every row: an output layer that shares the weight."""
        return _core.linear(x, self.weight.T, None)


def _each_axis(sizes: Shape, rank: int) -> tuple[int, ...]:
    return (sizes,) * rank if isinstance(sizes, int) else tuple(sizes)


def _pairs(padding: Padding, rank: int) -> list[tuple[int, int]] | None:
    """None for a padding that has a name."""
    if isinstance(padding, str):
        return choose("padding", padding.lower(), {"same": None, "valid": None})
    each = [padding] * rank if isinstance(padding, int) else padding
    return [(before, after) for before, after in ((x, x) if isinstance(x, int) else x for x in each)]


def _is_same(padding: Padding) -> bool:
    return isinstance(padding, str) and padding.lower() == "same"


class Conv(Module):
    """A convolution of [any batch axes, spatial axes..., channels]. The kernel has a size for each spatial axis.

    The padding is "same", "valid", a number, or a number or a pair for each axis.
    """

    weight: Param
    bias: Param
    strides: tuple[int, ...]
    padding: Padding
    dilation: tuple[int, ...]
    groups: int
    _apply: ClassVar[Callable[..., Array]] = staticmethod(_core.conv_layer)

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Shape,
        rng: Rng,
        *,
        strides: Shape = 1,
        padding: Padding = "same",
        dilation: Shape = 1,
        groups: int = 1,
        use_bias: bool = True,
        init: Initializer = _LECUN,
        param_dtype: DTypeLike = "float32",
    ) -> None:
        draw = _drawing(init, rng, param_dtype)
        weight, bias = _core.initial_weights(inputs, outputs, kernel, groups, use_bias, param_dtype, draw)
        self.weight, self.bias = Param(weight), Param(bias)
        self.strides = _each_axis(strides, weight.ndim - 2)
        self.padding = padding
        self.dilation = _each_axis(dilation, weight.ndim - 2)
        self.groups = groups

    def __call__(self, images: ArrayLike) -> Array:
        padding = _pairs(self.padding, len(self.strides)), _is_same(self.padding)
        return type(self)._apply(
            images, self.weight, self.bias.value, self.strides, *padding, self.dilation, self.groups
        )


class ConvTranspose(Conv):
    """A convolution of the images spaced out by the strides, as Flax's is: the kernel is not flipped."""

    _apply = staticmethod(_core.conv_transpose_layer)


class MaxPool(Module):
    """The greatest element of each window, over the axes just before the last. The strides default to the window."""

    window: Shape
    strides: Shape | None = None
    padding: Padding = "valid"

    def __call__(self, images: ArrayLike) -> Array:
        return _pool(_core.max_pool, self, images)


class AvgPool(Module):
    """As `MaxPool`, with the mean. Padding counts as zeros."""

    window: Shape
    strides: Shape | None = None
    padding: Padding = "valid"

    def __call__(self, images: ArrayLike) -> Array:
        return _pool(_core.avg_pool, self, images)


def _pool(apply: Callable[..., Array], layer: MaxPool | AvgPool, images: ArrayLike) -> Array:
    window = _each_axis(layer.window, 1)
    pairs = None if _is_same(layer.padding) else _pairs(layer.padding, len(window)) or [(0, 0)] * len(window)
    return apply(images, window, _each_axis(layer.strides or window, len(window)), pairs)


class Dropout(Module):
    """In training, zeroes a share of the elements and scales up the rest. It forks a stream named "dropout"."""

    rng: Rng
    rate: float
    mode: Mode

    def __init__(self, rate: float, rng: Rng) -> None:
        _core.require_rate(rate)
        self.rng = require_stream(rng).fork("dropout") if rate > 0 else Rng()
        self.rate = rate
        self.mode = Mode.train

    def next_key(self) -> Array | None:
        """The key of the next mask, or None if all is kept."""
        return None if self.mode == Mode.eval or self.rate == 0 else self.rng.next()

    def __call__(self, x: ArrayLike) -> Array:
        key = self.next_key()
        return _core.to_array(x) if key is None else _core.dropout(x, key, self.rate)


class _Recurrent(Module):
    input: Linear
    recurrent_weight: Param
    _gates: ClassVar[int]

    def __init__(
        self,
        inputs: int,
        hidden: int,
        rng: Rng,
        *,
        init: Initializer = _LECUN,
        recurrent_init: Initializer = _ORTHOGONAL,
        param_dtype: DTypeLike = "float32",
    ) -> None:
        self.input = Linear(inputs, self._gates * hidden, rng, init=init, param_dtype=param_dtype)
        draw = _drawing(recurrent_init, rng, param_dtype)
        self.recurrent_weight = Param(_core.initial_recurrent_weight(hidden, self._gates, draw))


class LSTM(_Recurrent):
    """From [..., time, inputs] and (cell, hidden), by default zeros, to the last such pair and [..., time, hidden]."""

    _gates = 4

    def __call__(self, xs: ArrayLike, carry: tuple[Array, Array] | None = None) -> tuple[tuple[Array, Array], Array]:
        (cell, hidden), ys = _core.lstm(self.input(xs), self.recurrent_weight, () if carry is None else carry)
        return (cell, hidden), ys


class GRU(_Recurrent):
    """From [..., time, inputs] and a state, by default zeros, to the last state and [..., time, hidden]."""

    recurrent_bias: Param
    _gates = 3

    def __init__(self, inputs: int, hidden: int, rng: Rng, **options: Any) -> None:
        super().__init__(inputs, hidden, rng, **options)
        self.recurrent_bias = Param(rnp.zeros(hidden, self.recurrent_weight.dtype))

    def __call__(self, xs: ArrayLike, carry: Array | None = None) -> tuple[Array, Array]:
        state = () if carry is None else (carry,)
        (last,), ys = _core.gru(self.input(xs), self.recurrent_weight, self.recurrent_bias, state)
        return last, ys


class MLP(Module):
    """Linear layers with an activation between them. The widths are the input's and then each layer's."""

    layers: list[Linear]
    activation: Callable[[Array], Array]
    activate_final: bool

    def __init__(
        self,
        widths: Sequence[int],
        rng: Rng,
        *,
        activation: Callable[[Array], Array] = _core.relu,
        activate_final: bool = False,
        **linear: Any,
    ) -> None:
        if len(widths) < 2:
            raise _core.Error("MLP: needs the width of the input and of at least one layer")
        self.layers = [Linear(inputs, outputs, rng, **linear) for inputs, outputs in itertools.pairwise(widths)]
        self.activation = activation
        self.activate_final = activate_final

    def __call__(self, x: ArrayLike) -> Array:
        for layer in self.layers[:-1]:
            x = self.activation(layer(x))
        y = self.layers[-1](x)
        return self.activation(y) if self.activate_final else y


class Sequential(Module):
    """Modules and plain functions, each applied to the result of the one before."""

    layers: list[Callable[[Any], Any]]

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        if not all(map(callable, layers)):
            raise _core.Error("Sequential takes each layer as an argument; for a list, write Sequential(*layers)")
        self.layers = list(layers)

    def __call__(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x
