"""The elementwise functions that are not the core's as they are."""

import math
from collections.abc import Iterable, Sequence

import ml_dtypes
import numpy as np

from ramie import _core, _dtypes
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray, zeros_like
from ramie.typing import ArrayLike


def as_float(x: ArrayLike) -> Array:
    x = to_array(x)
    return x if _dtypes.is_floating(x.dtype) else x / _core.with_dtype(1, x.dtype, x.weak_type)


def positive(x: ArrayLike, /) -> Array:
    """`x` itself."""
    return to_array(x)


def real(val: ArrayLike, /) -> Array:
    """`val` itself, since every dtype is real."""
    return to_array(val)


def imag(val: ArrayLike, /) -> Array:
    """Zeros, since every dtype is real."""
    return zeros_like(val)


def fabs(x: ArrayLike, /) -> Array:
    """The absolute value, as a float."""
    return _core.abs(as_float(x))


def rint(x: ArrayLike, /) -> Array:
    """The nearest whole number, as a float."""
    return _core.round(as_float(x))


def round(a: ArrayLike, decimals: int = 0) -> Array:
    """`a` to so many decimal places, with ties to even."""
    x = to_array(a)
    if not _dtypes.is_floating(x.dtype) and decimals < 0:
        raise _core.Error(f"decimals={decimals} is not supported for integers")
    if decimals == 0 or not _dtypes.is_floating(x.dtype):
        return _core.round(x)
    wide = _core.astype(x, np.float32) if x.dtype == np.float16 else x
    return _core.with_dtype(_core.round(wide * 10.0**decimals) / 10.0**decimals, x.dtype, x.weak_type)


def deg2rad(x: ArrayLike, /) -> Array:
    """Degrees as radians."""
    return as_float(x) * (math.pi / 180)


def rad2deg(x: ArrayLike, /) -> Array:
    """Radians as degrees."""
    return as_float(x) * (180 / math.pi)


def sinc(x: ArrayLike, /) -> Array:
    """sin(pi x) / (pi x)."""
    x = as_float(x)
    wide = _core.astype(x, np.float64)
    # Near 0 the quotient's derivatives cancel, so a series stands in for it.
    is_small = abs(wide) < 0.03
    near, far = _core.where(is_small, wide, 0), _core.where(is_small | _core.isinf(wide), 1, wide)
    series = _horner([(-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(7))], (math.pi * near) ** 2)
    nearest = _core.stop_gradient(_core.round(far))  # Whole turns are taken off before pi's rounding is multiplied.
    quotient = (1 - 2 * (nearest % 2)) * _core.sin(math.pi * (far - nearest)) / (math.pi * far)
    return _core.with_dtype(_core.where(is_small, series, quotient), x.dtype, x.weak_type)


def float_power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """x ** y, in floats."""
    return _core.pow(as_float(x), as_float(y))


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """0 below zero, `x2` at it, and 1 above."""
    return _core.where(_core.equal(x1, 0), x2, _core.maximum(_core.sign(as_float(x1)), 0))


def isposinf(x: ArrayLike, /) -> Array:
    """Whether each element is plus infinity."""
    return _core.equal(x, math.inf)


def isneginf(x: ArrayLike, /) -> Array:
    """Whether each element is minus infinity."""
    return _core.equal(x, -math.inf)


def clip(arr: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """`arr`, held between the bounds that are given."""
    x = to_array(arr) if min is None else _core.maximum(arr, min)
    return x if max is None else _core.minimum(x, max)


def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None, /) -> Array:
    """`x` where the condition holds, else `y`."""
    if x is None or y is None:
        raise _core.Error("where needs x and y: the shape of where(condition) would depend on values")
    return _core.where(condition, x, y)


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that holds."""
    result = to_array(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = _core.where(condition, choice, result)
    return result


def nan_to_num(
    x: ArrayLike, *, nan: ArrayLike = 0.0, posinf: ArrayLike | None = None, neginf: ArrayLike | None = None
) -> Array:
    """`x` with numbers in place of NaN and the infinities: by default 0 and the dtype's extremes."""
    x = to_array(x)
    if not _dtypes.is_floating(x.dtype):
        return x
    largest = float(ml_dtypes.finfo(x.dtype).max)
    replacements = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return select([_core.isnan(x), isposinf(x), isneginf(x)], replacements, x)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether |a - b| <= atol + rtol * |b|, for each element."""
    return _core.isclose(a, b, rtol, atol, equal_nan)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `isclose` holds everywhere."""
    return isclose(a, b, rtol, atol, equal_nan).all()


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Array:
    """Whether the two have the same shape and elements."""
    a, b = to_array(a1), to_array(a2)
    if a.shape != b.shape:
        return to_array(False)
    return ((a == b) | (_core.isnan(a) & _core.isnan(b) & equal_nan)).all()


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with the coefficients `p`, the highest first, at `x`. Of integers it is an integer."""
    return _horner(asarray(p), to_array(x))


def _horner(coefficients: Iterable[ArrayLike], x: Array) -> Array:
    total = zeros_like(x)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total
