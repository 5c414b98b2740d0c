"""Elementwise operations under the names of `jax.lax`. Unlike there, operands are promoted and broadcast."""

import enum
import math

from ramie import _core, _dtypes
from ramie import numpy as rnp
from ramie._autodiff import jvp
from ramie._core import Array, to_array
from ramie.numpy._elementwise import as_float
from ramie.numpy._products import product_in
from ramie.typing import ArrayLike, DTypeLike


class RoundingMethod(enum.IntEnum):
    """Where `round` takes a tie."""

    AWAY_FROM_ZERO = 0
    TO_NEAREST_EVEN = 1


def round(x: ArrayLike, rounding_method: RoundingMethod = RoundingMethod.AWAY_FROM_ZERO) -> Array:
    """The nearest whole number."""
    even = _core.round(x)
    if rounding_method == RoundingMethod.TO_NEAREST_EVEN:
        return even
    return _core.where(abs(even - x) == 0.5, _core.trunc(x) + _core.sign(x), even)


def mul(x: ArrayLike, y: ArrayLike, *, out_dtype: DTypeLike = None) -> Array:
    """The product, which is computed in `out_dtype` if that is wider."""
    return product_in(out_dtype, _core.multiply, x, y)


def div(x: ArrayLike, y: ArrayLike) -> Array:
    """The quotient. That of integers is rounded toward zero."""
    return (_core.divide if _dtypes.is_inexact(rnp.result_type(x, y)) else _core.truncate_divide)(x, y)


def rem(x: ArrayLike, y: ArrayLike) -> Array:
    """The remainder, with the sign of `x`. That of integers by zero is `x`."""
    rest = _core.fmod(x, y)
    return rest if _dtypes.is_floating(rest.dtype) else _core.where(_core.equal(y, 0), x, rest)


def integer_pow(x: ArrayLike, y: int) -> Array:
    """`x` to a fixed whole power."""
    return _core.pow(x, int(y))


def fma(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> Array:
    """a * b + c, with the product kept in float64."""
    dtype = rnp.result_type(a, b, c)
    return (_core.astype(a, "float64") * b + c).astype(dtype) if _dtypes.is_floating(dtype) else fmuladd(a, b, c)


def fmuladd(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> Array:
    """a * b + c."""
    return _core.multiply(a, b) + c


def one_minus_square(x: ArrayLike) -> Array:
    """1 - x * x, accurate near 1."""
    return _core.subtract(1, x) * _core.add(1, x)


def exp2m1(x: ArrayLike) -> Array:
    """2 ** x - 1, accurate near 0."""
    return _core.where(_core.abs(x) < 1, _core.expm1(as_float(x) * math.log(2)), _core.exp2(x) - 1)


def log2p1(x: ArrayLike) -> Array:
    """log2(1 + x), accurate near 0."""
    return _core.log1p(x) / math.log(2)


def tanpi(x: ArrayLike) -> Array:
    """tan(pi x)."""
    return _core.sinpi(x) / _core.cospi(x)


def asinpi(x: ArrayLike) -> Array:
    """asin(x) / pi."""
    return _core.asin(x) / math.pi


def acospi(x: ArrayLike) -> Array:
    """acos(x) / pi."""
    return _core.acos(x) / math.pi


def atanpi(x: ArrayLike) -> Array:
    """atan(x) / pi."""
    return _core.atan(x) / math.pi


def atan2pi(x: ArrayLike, y: ArrayLike) -> Array:
    """atan2(x, y) / pi."""
    return _core.atan2(x, y) / math.pi


def igamma_grad_a(a: ArrayLike, x: ArrayLike) -> Array:
    """The slope of `igamma` in `a`."""
    at = as_float(a)
    return to_array(jvp(lambda near: _core.gammainc(near, x), (at,), (rnp.ones_like(at),))[1])


def random_gamma_grad(a: ArrayLike, x: ArrayLike) -> Array:
    """The slope in `a` of a gamma draw `x`."""
    return -igamma_grad_a(a, x) * _core.exp(-_core.gamma_logpdf(x, a, (0, 1)))


def _shift_right(kind: str, x: Array, y: ArrayLike) -> Array:
    word = f"{kind}{x.dtype.itemsize}"
    return _core.astype(_core.astype(x, word) >> _core.astype(y, word), x.dtype)


def shift_right_logical(x: ArrayLike, y: ArrayLike) -> Array:
    """x >> y, with zeros coming in."""
    return _shift_right("u", to_array(x), y)


def shift_right_arithmetic(x: ArrayLike, y: ArrayLike) -> Array:
    """x >> y, with copies of the top bit coming in."""
    return _shift_right("i", to_array(x), y)


def clamp(min: ArrayLike, x: ArrayLike, max: ArrayLike) -> Array:
    """`x`, held between the bounds."""
    return _core.where(
        _core.greater_equal(x, max), max, _core.where(_core.less_equal(x, min), _core.minimum(min, max), x)
    )


def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    """`on_true` where `pred` holds, else `on_false`."""
    return _core.where(pred, on_true, on_false)


def select_n(which: ArrayLike, *cases: ArrayLike) -> Array:
    """For each element, that of the case with this number."""
    chosen = to_array(cases[0])
    for number, case in enumerate(cases[1:], 1):
        chosen = _core.where(_core.greater_equal(which, number), case, chosen)
    return chosen


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The operand in another dtype."""
    return rnp.astype(operand, new_dtype)


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits as another dtype. A narrower one adds a last axis, and a wider one takes it away."""
    x, width = to_array(operand), _dtypes.resolve(new_dtype).itemsize
    if width > x.dtype.itemsize:
        return _core.squeeze(x.view(new_dtype), -1)
    return _core.bitcast(x, new_dtype) if width == x.dtype.itemsize else to_array(x[..., None].view(new_dtype))


def reduce_precision(operand: ArrayLike, exponent_bits: int, mantissa_bits: int) -> Array:
    """Rounded as if its format had only so many bits."""
    return _core.reduce_precision(operand, exponent_bits, mantissa_bits)
