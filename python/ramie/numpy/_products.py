"""Products of arrays. `precision` is accepted as in JAX: products always have the highest."""

import string
from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array
from ramie.numpy._creation import asarray, operand
from ramie.numpy._layout import diagonal, ravel
from ramie.numpy._reductions import sum
from ramie.numpy._types import result_type
from ramie.typing import ArrayLike, DTypeLike


def product_in(dtype: DTypeLike, product: Callable[..., Array], *operands: ArrayLike) -> Array:
    """A product in `preferred_element_type`. Operands are widened to that, but never narrowed."""
    wide = None if dtype is None else result_type(dtype, *operands)
    return asarray(product(*(operand(x, wide) for x in operands)), dtype)


def matmul(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The product of the last two axes, with the others broadcast."""
    return product_in(preferred_element_type, _core.matmul, a, b)


def dot(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The last axis of `a` with the last but one of `b`."""
    return product_in(preferred_element_type, _core.dot, a, b)


def vdot(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The inner product of the two as vectors."""
    return dot(ravel(a), ravel(b), preferred_element_type=preferred_element_type)


def vecdot(
    x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The inner products along one axis, with the others broadcast."""
    rows, columns = _core.moveaxis(x1, axis, -1)[..., None, :], _core.moveaxis(x2, axis, -1)[..., None]
    return matmul(rows, columns, preferred_element_type=preferred_element_type)[..., 0, 0]


def inner(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The last axis of each."""
    axes = [-1] if np.ndim(a) and np.ndim(b) else []
    return tensordot(a, b, (axes, axes), preferred_element_type=preferred_element_type)


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    """Each element of `a` times each of `b`, both as vectors."""
    return _core.outer(a, b)


def tensordot(
    a: ArrayLike, b: ArrayLike, axes: Any = 2, *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """Sums over the last `axes` axes of `a` and the first of `b`, or over two lists of axes."""
    of_a, of_b = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    return product_in(preferred_element_type, lambda x, y: _core.dot_general(x, y, of_a, of_b, (), ()), a, b)


def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    optimize: Any = "auto",
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """Einstein summation, by a string or by lists of numbers. Ramie always chooses the order itself."""
    if not isinstance(subscripts, str):
        given = (subscripts, *operands)

        def term(labels: list[Any]) -> str:
            return "".join("..." if label is ... else sorted(string.ascii_letters)[label] for label in labels)

        subscripts = ",".join(map(term, given[1::2])) + ("->" + term(given[-1]) if len(given) % 2 else "")
        operands = given[:-1:2]
    return product_in(preferred_element_type, lambda *factors: _core.einsum(subscripts, factors), *operands)


def trace(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None) -> Array:
    """The sum of a diagonal."""
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product."""
    return _core.kron(a, b)


def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array:
    """The cross product of vectors of three elements along an axis."""
    return _core.cross(a, b, axis)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full", *, precision: Any = None) -> Array:
    """The convolution of two vectors."""
    short, long = sorted((_core.to_array(a), _core.to_array(v)), key=lambda x: x.size)
    if short.ndim != 1 or long.ndim != 1 or short.size == 0:
        raise _core.Error(f"convolve needs two vectors with elements, not shapes {np.shape(a)} and {np.shape(v)}")
    n = short.size
    padding = choose("mode", mode, {"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2), "valid": (0, 0)})
    return _core.conv(long[None, :, None], short[::-1, None, None], (), [padding], (), (), 1)[0, :, 0]
