"""The forward definition of every backward op, written on JAX, apart from the library's own."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy import special

SHAPE = (3, 37)


class Oracle(NamedTuple):
    forward: object
    domains: tuple = ((-4, 4),)
    parameters: tuple = ((),)  # Each is one way to call it.
    shapes: tuple = ()
    elementwise: bool = True


def unary(forward, low=-4, high=4, parameters=((),), **more):
    return Oracle(forward, ((low, high),), parameters, **more)


def of_many(count, forward, last=(-4, 4), parameters=((),), **more):
    return Oracle(forward, ((-4, 4),) * (count - 1) + (last,), parameters, **more)


def gelu(x, approximate="exact"):
    return jax.nn.gelu(x, approximate == "tanh")


def layer_norm(x, weight, bias, eps=1e-5):
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + eps) * weight + bias


ANYWHERE = "abs asinh atan ceil cos cosh deg2rad exp exp2 expm1 floor rad2deg round sign sin sinh square tanh trunc"
ALPHAS = ((), (0.3,), (2,))
SIGNED = ((), (2.5,), (-2,), (0,))
BOUNDS = ((), (-0.7,), (-2.1, 0.3))
KINDS = ((), ("exact",), ("tanh",))
POSITIVE = (0.3, 4)

ORACLES = {
    **{name: unary(getattr(jnp, name)) for name in ANYWHERE.split()},
    **{name: unary(getattr(jnp, name), -0.9, 0.9) for name in ["acos", "asin", "atanh", "tan", "log1p"]},
    **{name: unary(getattr(jnp, name), *POSITIVE) for name in ["log", "log10", "log2", "reciprocal", "sqrt"]},
    **{
        name: unary(getattr(jax.nn, name), -8, 8)
        for name in ["log_sigmoid", "relu", "relu6", "selu", "sigmoid", "silu"]
    },
    "acosh": unary(jnp.acosh, 1.1),
    "digamma": unary(special.digamma, *POSITIVE),
    "erf": unary(special.erf),
    "erfc": unary(special.erfc),
    "erfinv": unary(special.erfinv, -0.9, 0.9),
    "fill": unary(lambda x: jnp.full_like(x, 3)),
    "fill_zero": unary(jnp.zeros_like),
    "frac": unary(lambda x: jnp.fmod(x, 1)),
    "hardsigmoid": unary(lambda x: jnp.clip(x / 6 + 0.5, 0, 1)),
    "hardswish": unary(lambda x: x * jnp.clip(x / 6 + 0.5, 0, 1)),
    "i0": unary(special.i0, -40, 40),
    "lgamma": unary(special.gammaln, *POSITIVE),
    "logit": unary(special.logit, 0.05, 0.95),
    "multigammaln": unary(lambda x: special.multigammaln(x, 4), 1.7, 9),
    "neg": unary(jnp.negative),
    "rsqrt": unary(lambda x: x**-0.5, *POSITIVE),
    "softsign": unary(jax.nn.soft_sign),
    "tanhshrink": unary(lambda x: x - jnp.tanh(x)),
    "celu": unary(jax.nn.celu, parameters=ALPHAS),
    "elu": unary(jax.nn.elu, parameters=ALPHAS),
    "leaky_relu": unary(jax.nn.leaky_relu, parameters=SIGNED),
    "hardshrink": unary(lambda x, width=0.5: x * (jnp.abs(x) > width), parameters=((), (0.3,), (2.1,))),
    "softshrink": unary(
        lambda x, width=0.5: jnp.sign(x) * jnp.maximum(jnp.abs(x) - width, 0), parameters=((), (0.3,), (2.1,))
    ),
    "hardtanh": unary(lambda x, low=-1, high=1: jnp.clip(x, low, high), parameters=BOUNDS),
    "softplus": unary(
        lambda x, beta=1, threshold=20: jnp.where(x * beta > threshold, x, jnp.log1p(jnp.exp(beta * x)) / beta),
        parameters=((), (2.5,), (0.5, 0.7)),
    ),
    "threshold": unary(
        lambda x, threshold, value: jnp.where(x > threshold, x, value), parameters=((0.3, 9), (-1.1, 0))
    ),
    "logiteps": unary(lambda x, eps: special.logit(jnp.clip(x, eps, 1 - eps)), -0.2, 1.2, ((0.1,), (0.02,))),
    "clamp": unary(jnp.clip, parameters=(*BOUNDS, (None, 1.1))),
    "clip": unary(jnp.clip, parameters=BOUNDS),
    "gelu": unary(gelu, parameters=KINDS),
    "pow": unary(lambda x, exponent: x**exponent, *POSITIVE, ((2,), (0.5,), (-1.5,), (0,), (1,))),
    "rpow": unary(lambda x, base: base**x, parameters=((2,), (0.3,), (1,))),
    "rdiv": unary(lambda x, scalar: scalar / x, *POSITIVE, SIGNED[1:]),
    "div_no_nan": unary(lambda x, scalar: x * (1 / scalar if scalar else 0), parameters=SIGNED[1:]),
    "polygamma": unary(lambda x, n: special.polygamma(n, x), *POSITIVE, ((0,), (1,), (3,))),
    "prod": unary(jnp.prod, -1.5, 1.5, ((), (0,), (-1,)), shapes=((3, 4),), elementwise=False),
    "repeat": unary(jnp.tile, parameters=(((2, 1),), ((2, 1, 3),)), elementwise=False),
    **{name: of_many(2, getattr(jnp, name)) for name in ["add", "atan2", "hypot", "logaddexp", "logaddexp2"]},
    "sub": of_many(2, jnp.subtract),
    "rsub": of_many(2, lambda a, b: -a + b),
    "mul": of_many(2, jnp.multiply),
    "div": of_many(2, jnp.divide, POSITIVE),
    "assign": of_many(2, lambda a, b: a + 0 * b),
    "addalpha": of_many(2, lambda a, b, alpha=1: a + b * alpha, parameters=SIGNED),
    "subalpha": of_many(2, lambda a, b, alpha=1: a - b * alpha, parameters=SIGNED),
    "concat": of_many(
        2, lambda a, b, axis=0: jnp.concatenate([a, b], axis), parameters=((), (1,), (-2,)), elementwise=False
    ),
    "remainder": of_many(2, jnp.remainder, POSITIVE),
    "fmod": of_many(2, jnp.fmod, POSITIVE),
    "xlogy": of_many(2, special.xlogy, POSITIVE),
    "ldexp": of_many(2, lambda a, b: a * 2**b),
    "min": of_many(2, jnp.minimum),
    "max": of_many(2, jnp.maximum),
    "squared_difference": of_many(2, lambda a, b: (a - b) ** 2),
    "bias_gelu": of_many(2, lambda a, b, *kind: gelu(a + b, *kind), parameters=KINDS),
    "addcmul": of_many(3, lambda a, b, c, value=1: a + b * c * value, parameters=SIGNED),
    "addcdiv": of_many(3, lambda a, b, c, value=1: a + b / c * value, POSITIVE, SIGNED),
    "where": Oracle(jnp.where, (bool, (-4, 4), (-4, 4))),
    "lerp": of_many(3, lambda start, end, weight: (1 - weight) * start + weight * end),
    "matmul": of_many(2, jnp.matmul, shapes=((2, 33, 40), (40, 35)), elementwise=False),
    "embedding": Oracle(lambda ids, weight: weight[ids], (int, (-4, 4)), shapes=((4, 9), (7, 5)), elementwise=False),
    "softmax": unary(jax.nn.softmax, parameters=((), (0,)), elementwise=False),
    "layer_norm": of_many(3, layer_norm, parameters=((), (0.5,)), shapes=((2, 5, 37), (37,), (37,)), elementwise=False),
}
