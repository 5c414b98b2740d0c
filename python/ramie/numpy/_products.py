"""Products of arrays. `precision` is accepted as in JAX: products always have the highest."""

import string
from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose, refuse
from ramie._core import Array
from ramie.numpy._creation import asarray, operand, placed
from ramie.numpy._layout import diagonal, ravel
from ramie.numpy._reductions import sum
from ramie.numpy._types import result_type
from ramie.typing import ArrayLike, DTypeLike


def product_in(dtype: DTypeLike, product: Callable[..., Array], *operands: ArrayLike) -> Array:
    """A product in `preferred_element_type`. Operands are widened to that, but never narrowed."""
    wide = None if dtype is None else result_type(dtype, *operands)
    return asarray(product(*(operand(x, wide) for x in operands)), dtype)


def matmul(
    a: ArrayLike,
    b: ArrayLike,
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    out_sharding: Any = None,
) -> Array:
    """The product of the last two axes, with the others broadcast."""
    return placed(product_in(preferred_element_type, _core.matmul, a, b), out_sharding)


def dot(
    a: ArrayLike,
    b: ArrayLike,
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    out_sharding: Any = None,
) -> Array:
    """The last axis of `a` with the last but one of `b`."""
    return placed(product_in(preferred_element_type, _core.dot, a, b), out_sharding)


def vdot(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The inner product of the two as vectors."""
    return dot(_core.conj(ravel(a)), ravel(b), preferred_element_type=preferred_element_type)


def vecdot(
    x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The inner products along one axis, with the others broadcast."""
    rows, columns = _core.moveaxis(_core.conj(x1), axis, -1)[..., None, :], _core.moveaxis(x2, axis, -1)[..., None]
    return matmul(rows, columns, preferred_element_type=preferred_element_type)[..., 0, 0]


def inner(a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None) -> Array:
    """The last axis of each."""
    axes = [-1] if np.ndim(a) and np.ndim(b) else []
    return tensordot(a, b, (axes, axes), preferred_element_type=preferred_element_type)


def matvec(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Matrices times vectors, with the other axes broadcast."""
    return _core.matmul(x1, _core.expand_dims(x2, -1))[..., 0]


def vecmat(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Conjugated vectors times matrices, with the other axes broadcast."""
    return _core.matmul(_core.expand_dims(_core.conj(x1), -2), x2)[..., 0, :]


def outer(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    """Each element of `a` times each of `b`, both as vectors."""
    refuse(out=out)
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
    out_sharding: Any = None,
) -> Array:
    """Einstein summation, by a string or by lists of numbers. Ramie always chooses the order itself."""
    if not isinstance(subscripts, str):
        given = (subscripts, *operands)

        def term(labels: list[Any]) -> str:
            return "".join("..." if label is ... else sorted(string.ascii_letters)[label] for label in labels)

        subscripts = ",".join(map(term, given[1::2])) + ("->" + term(given[-1]) if len(given) % 2 else "")
        operands = given[:-1:2]
    return placed(
        product_in(preferred_element_type, lambda *factors: _core.einsum(subscripts, factors), *operands), out_sharding
    )


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: None = None
) -> Array:
    """The sum of a diagonal."""
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product."""
    return _core.kron(a, b)


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product of vectors along an axis. Of two vectors in a plane it is a scalar."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    u, v = _core.moveaxis(a, axisa, -1), _core.moveaxis(b, axisb, -1)
    product = _core.cross(
        *(_core.pad(x, [(0, 0, 0)] * (x.ndim - 1) + [(0, int(x.shape[-1] == 2), 0)], 0) for x in (u, v)), -1
    )
    return product[..., 2] if u.shape[-1] == v.shape[-1] == 2 else _core.moveaxis(product, -1, axisc)


def convolve(
    a: ArrayLike, v: ArrayLike, mode: str = "full", *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The convolution of two vectors."""
    short, long = sorted((_core.to_array(a), _core.to_array(v)), key=lambda x: x.size)
    if short.ndim != 1 or long.ndim != 1:
        raise _core.Error(f"convolve needs two vectors, not shapes {np.shape(a)} and {np.shape(v)}")
    extent = choose("mode", mode, _core.Extent.__members__)
    return product_in(preferred_element_type, lambda x, y: _core.convolve(x, y, extent), long, short)


def correlate(
    a: ArrayLike, v: ArrayLike, mode: str = "valid", *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The sums of `a`, shifted, times the conjugate of `v`."""
    if np.size(a) < np.size(v):
        return _core.conj(correlate(v, a, mode, preferred_element_type=preferred_element_type))[::-1]
    return convolve(a, _core.flip(_core.conj(v), None), mode, preferred_element_type=preferred_element_type)
