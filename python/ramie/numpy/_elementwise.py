"""The elementwise functions that are not the core's as they are."""

import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ramie import _core, _dtypes
from ramie._arguments import refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray
from ramie.numpy._sets import nonzero
from ramie.typing import ArrayLike


def as_float(x: ArrayLike) -> Array:
    x = to_array(x)
    return x if _dtypes.is_inexact(x.dtype) else x / _core.with_dtype(1, x.dtype, x.weak_type)


def positive(x: ArrayLike, /) -> Array:
    """`x` itself."""
    return to_array(x)


def fabs(x: ArrayLike, /) -> Array:
    """The absolute value, as a float."""
    return _core.abs(as_float(x))


def rint(x: ArrayLike, /) -> Array:
    """The nearest whole number, as a float."""
    return _core.round(as_float(x))


def round(a: ArrayLike, decimals: int = 0, out: None = None) -> Array:
    """`a` to so many decimal places, with ties to even."""
    refuse(out=out)
    x = to_array(a)
    if not _dtypes.is_inexact(x.dtype) and decimals < 0:
        raise _core.Error(f"decimals={decimals} is not supported for integers")
    if decimals == 0 or not _dtypes.is_inexact(x.dtype):
        return _core.round(x)
    wide = _core.astype(x, np.float32) if x.dtype == np.float16 else x
    return _core.with_dtype(_core.round(wide * 10.0**decimals) / 10.0**decimals, x.dtype, x.weak_type)


def deg2rad(x: ArrayLike, /) -> Array:
    """Degrees as radians."""
    return as_float(x) * (math.pi / 180)


def rad2deg(x: ArrayLike, /) -> Array:
    """Radians as degrees."""
    return as_float(x) * (180 / math.pi)


def float_power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """x ** y, in floats."""
    return _core.pow(as_float(x), as_float(y))


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """0 below zero, `x2` at it, and 1 above."""
    return as_float(_core.where(_core.equal(x1, 0), x2, _core.maximum(_core.sign(_core.where(True, x1, x2)), 0)))


def isposinf(x: ArrayLike, /, out: None = None) -> Array:
    """Whether each element is plus infinity."""
    refuse(out=out)
    return _core.equal(x, math.inf)


def isneginf(x: ArrayLike, /, out: None = None) -> Array:
    """Whether each element is minus infinity."""
    refuse(out=out)
    return _core.equal(x, -math.inf)


def clip(arr: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """`arr`, held between the bounds that are given."""
    x = to_array(arr) if min is None else _core.maximum(arr, min)
    return x if max is None else _core.minimum(x, max)


def where(
    condition: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    /,
    *,
    size: int | None = None,
    fill_value: Any = None,
) -> Any:
    """`x` where the condition holds, else `y`. With neither, it is `nonzero`."""
    if x is None and y is None:
        return nonzero(condition, size=size, fill_value=fill_value)
    if size is not None or fill_value is not None:
        refuse(size=size, fill_value=fill_value)
    return _core.where(condition, x, y)


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that holds."""
    result = to_array(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = _core.where(condition, choice, result)
    return result


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with numbers in place of NaN and the infinities: by default 0 and the dtype's extremes."""
    x = to_array(x)
    if x.dtype.kind == "c":
        return _core.make_complex(*(nan_to_num(part, copy, nan, posinf, neginf) for part in (x.real, x.imag)))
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
    a, b = asarray(a1), asarray(a2)
    if a.shape != b.shape:
        return to_array(False)
    return ((a == b) | (_core.isnan(a) & _core.isnan(b) & equal_nan)).all()


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Array:
    """Whether the two broadcast, and are then equal."""
    try:
        np.broadcast_shapes(np.shape(a1), np.shape(a2))
    except ValueError:
        return to_array(False)
    return (asarray(a1) == asarray(a2)).all()


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle in the complex plane."""
    return rad2deg(_core.angle(z)) if deg else _core.angle(z)


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part."""
    return _core.imag(x) != 0


def isreal(x: ArrayLike) -> Array:
    """Whether each element has no imaginary part."""
    return _core.imag(x) == 0


def fmax(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The greater, which is NaN only if both are."""
    return _core.where(_core.greater(x1, x2) | _core.isnan(x2), x1, x2)


def fmin(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The lesser, which is NaN only if both are."""
    return _core.where(_core.less(x1, x2) | _core.isnan(x2), x1, x2)


def logaddexp2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log2(2 ** x1 + 2 ** x2)."""
    return _core.logaddexp(as_float(x1) * math.log(2), as_float(x2) * math.log(2)) / math.log(2)


def modf(x: ArrayLike, /, out: None = None) -> tuple[Array, Array]:
    """The fraction and the whole part, each with the sign of `x`."""
    refuse(out=out)
    whole = _core.trunc(as_float(x))
    return _core.where(_core.isinf(x), 0, x - whole), whole


def spacing(x: ArrayLike, /) -> Array:
    """The step to the next float away from zero."""
    x = as_float(x)
    return _core.nextafter(x, _core.where(x < 0, -math.inf, math.inf)) - x


def bitwise_count(x: ArrayLike, /) -> Array:
    """How many bits of the absolute value are set."""
    x = to_array(x)
    return (x if x.dtype == bool else _core.population_count(abs(x))).astype(np.uint8)
