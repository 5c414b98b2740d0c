"""Layers as pairs of `init(key, input_shape) -> (output_shape, params)` and `apply(params, inputs, **kwargs)`."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ramie import lax, nn, random
from ramie import numpy as rnp
from ramie._core import Array
from ramie._jit import ShapeDtypeStruct, eval_shape
from ramie.nn.initializers import Initializer, glorot_normal, normal, ones, zeros

Layer = tuple[Callable[..., Any], Callable[..., Any]]
Sizes = Sequence[int]


def _layer(apply: Callable[..., Any], make_params: Callable[[Array, Any], Any] = lambda key, shape: ()) -> Layer:
    """The output's shape comes from tracing. A size of -1 stands for any."""

    def init(key: Array, input_shape: Any) -> tuple[Any, Any]:
        params = make_params(key, input_shape)

        def shape_for(unknown: int) -> Any:
            def like(shape: Any) -> Any:
                if shape and not isinstance(shape[0], int):
                    return [like(each) for each in shape]
                return ShapeDtypeStruct([unknown if size < 0 else size for size in shape], float)

            return eval_shape(functools.partial(apply, rng=key), params, like(input_shape)).shape

        return tuple(a if a == b else -1 for a, b in zip(shape_for(2), shape_for(3), strict=True)), params

    return init, apply


def Dense(out_dim: int, W_init: Initializer | None = None, b_init: Initializer | None = None) -> Layer:
    """`inputs @ W + b`."""

    def make(key: Array, shape: Sizes) -> tuple[Array, Array]:
        first, second = random.split(key)
        return (W_init or glorot_normal())(first, (shape[-1], out_dim)), (b_init or normal())(second, (out_dim,))

    return _layer(lambda params, x, **kwargs: rnp.dot(x, params[0]) + params[1], make)


def _convolution(
    convolve: Callable[..., Array],
    layouts: tuple[str, str, str],
    out_chan: int,
    filter_shape: Sizes,
    strides: Sizes | None = None,
    padding: Any = "VALID",
    W_init: Initializer | None = None,
    b_init: Initializer | None = None,
) -> Layer:
    def make(key: Array, shape: Sizes) -> tuple[Array, Array]:
        first, second = random.split(key)
        channels, window = {"O": out_chan, "I": shape[layouts[0].index("C")]}, iter(filter_shape)
        kernel = [channels.get(letter) or next(window) for letter in layouts[1]]
        bias = [out_chan] + [1] * (len(layouts[2]) - 1 - layouts[2].index("C"))
        weights = W_init or glorot_normal(layouts[1].index("I"), layouts[1].index("O"))
        return weights(first, kernel), (b_init or normal(1e-6))(second, bias)

    def apply(params: Any, x: Array, **kwargs: Any) -> Any:
        return (
            convolve(x, params[0], strides or [1] * len(filter_shape), padding, dimension_numbers=layouts) + params[1]
        )

    return _layer(apply, make)


GeneralConv = functools.partial(_convolution, lax.conv_general_dilated)
GeneralConvTranspose = functools.partial(_convolution, lax.conv_transpose)
Conv = functools.partial(GeneralConv, ("NHWC", "HWIO", "NHWC"))
ConvTranspose = functools.partial(GeneralConvTranspose, ("NHWC", "HWIO", "NHWC"))
Conv1DTranspose = functools.partial(GeneralConvTranspose, ("NHC", "HIO", "NHC"))


def BatchNorm(
    axis: Any = (0, 1, 2),
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
    beta_init: Initializer = zeros,
    gamma_init: Initializer = ones,
) -> Layer:
    """Standardises by the batch's own statistics."""
    axes = (axis,) if isinstance(axis, int) else axis

    def make(key: Array, shape: Sizes) -> tuple[Any, Any]:
        first, second = random.split(key)
        kept = [size for i, size in enumerate(shape) if i not in axes]
        return beta_init(first, kept) if center else (), gamma_init(second, kept) if scale else ()

    def apply(params: Any, x: Array, **kwargs: Any) -> Array:
        y = nn.standardize(x, axes, epsilon=epsilon) * (rnp.expand_dims(params[1], axes) if scale else 1)
        return y + rnp.expand_dims(params[0], axes) if center else y

    return _layer(apply, make)


def elementwise(fun: Callable[..., Array], **fun_kwargs: Any) -> Layer:
    """A function that keeps the shape, and has no parameters."""
    return lambda key, shape: (shape, ()), lambda params, x, **kwargs: fun(x, **fun_kwargs)


Identity, Tanh, Relu, Exp = map(elementwise, (lambda x: x, rnp.tanh, nn.relu, rnp.exp))
LogSoftmax, Softmax, Softplus, Sigmoid = map(elementwise, (nn.log_softmax, nn.softmax, nn.softplus, nn.sigmoid))
Elu, LeakyRelu, Selu, Gelu = map(elementwise, (nn.elu, nn.leaky_relu, nn.selu, nn.gelu))


def _pool(
    how: str, window_shape: Sizes, strides: Sizes | None = None, padding: str = "VALID", spec: str | None = None
) -> Layer:
    def full(sizes: Sizes) -> list[int]:
        own = iter(sizes)
        return [1 if letter in "NC" else next(own) for letter in spec or "N" + "W" * len(sizes) + "C"]

    def apply(params: Any, x: Array, **kwargs: Any) -> Array:
        start, combine = (-math.inf, lax.max) if how == "max" else (0.0, lax.add)
        window = full(window_shape), full(strides or [1] * len(window_shape)), padding
        y = rnp.asarray(lax.reduce_window(x, start, combine, *window))
        return y / lax.reduce_window(rnp.ones_like(x), start, combine, *window) if how == "mean" else y

    return _layer(apply)


MaxPool, SumPool, AvgPool = (functools.partial(_pool, how) for how in ("max", "sum", "mean"))
Flatten = _layer(lambda params, x, **kwargs: x.reshape(len(x), -1))
FanInSum = _layer(lambda params, xs, **kwargs: sum(xs))


def FanInConcat(axis: int = -1) -> Layer:
    """Joins its inputs."""
    return _layer(lambda params, xs, **kwargs: rnp.concatenate(xs, axis))


def FanOut(num: int) -> Layer:
    """Repeats its input."""
    return lambda key, shape: ([shape] * num, ()), lambda params, x, **kwargs: [x] * num


def Dropout(rate: float, mode: str = "train") -> Layer:
    """Keeps the share `rate` of the elements, by the key in the argument `rng`."""

    def apply(params: Any, x: Array, *, rng: Array, **kwargs: Any) -> Any:
        return rnp.where(random.bernoulli(rng, rate, x.shape), x / rate, 0) if mode == "train" else x

    return lambda key, shape: (shape, ()), apply


def _keys(rng: Array | None, count: int) -> Any:
    return [None] * count if rng is None else random.split(rng, count)


def serial(*layers: Layer) -> Layer:
    """One after another."""

    def init(key: Array, shape: Any) -> tuple[Any, list[Any]]:
        params = []
        for init_one, _ in layers:
            key, own = random.split(key)
            shape, each = init_one(own, shape)
            params.append(each)
        return shape, params

    def apply(params: Any, x: Any, *, rng: Array | None = None, **kwargs: Any) -> Any:
        for (_, apply_one), each, key in zip(layers, params, _keys(rng, len(layers)), strict=True):
            x = apply_one(each, x, rng=key, **kwargs)
        return x

    return init, apply


def parallel(*layers: Layer) -> Layer:
    """Side by side, each on an input of its own."""

    def init(key: Array, shapes: Any) -> tuple[Any, ...]:
        each = zip(layers, _keys(key, len(layers)), shapes, strict=True)
        return tuple(zip(*(layer[0](own, shape) for layer, own, shape in each), strict=True))

    def apply(params: Any, xs: Any, *, rng: Array | None = None, **kwargs: Any) -> list[Any]:
        each = zip(layers, params, xs, _keys(rng, len(layers)), strict=True)
        return [layer[1](own, x, rng=key, **kwargs) for layer, own, x, key in each]

    return init, apply


def shape_dependent(make_layer: Callable[[Any], Layer]) -> Layer:
    """A layer that is made once its input's shape is known."""
    return lambda key, shape: make_layer(shape)[0](key, shape), lambda params, x, **kwargs: make_layer(x.shape)[1](
        params, x, **kwargs
    )
