"""Matrices with a pattern. Those made of vectors take stacks of them."""

import math
from collections.abc import Callable

import numpy as np

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike, DTypeLike


def block_diag(*arrs: ArrayLike) -> Array:
    """The matrices along the diagonal of one."""
    return _core.block_diag([rnp.atleast_2d(each) for each in arrs or [rnp.zeros((1, 0))]])


def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> Array:
    """Constant along each diagonal, from its first column and row. By default it is Hermitian."""
    return _core.toeplitz(rnp.atleast_1d(c), rnp.atleast_1d(_core.conj(c) if r is None else r))


def hankel(c: ArrayLike, r: ArrayLike | None = None) -> Array:
    """Constant along each antidiagonal, from its first column and its last row, by default zeros."""
    return _core.flip(toeplitz(_core.flip(rnp.atleast_1d(c), -1), rnp.zeros_like(c) if r is None else r), -2)


def circulant(c: ArrayLike) -> Array:
    """Each column is the one before, rolled down."""
    column = rnp.atleast_1d(c)
    return toeplitz(column, rnp.roll(_core.flip(column, -1), 1, -1))


def convolution_matrix(a: ArrayLike, n: int, mode: str = "full") -> Array:
    """The matrix whose product with a vector of n is `convolve(a, vector, mode)`."""
    kernel = rnp.atleast_1d(a)
    size, shorter = kernel.shape[-1], min(kernel.shape[-1], n)
    whole = toeplitz(rnp.pad(kernel, [(0, 0)] * (kernel.ndim - 1) + [(0, n - 1)]), rnp.zeros(n, kernel.dtype))
    cut = choose("mode", mode, {"full": 0, "same": shorter - 1, "valid": 2 * shorter - 2})
    return whole[..., cut // 2 : size + n - 1 - (cut + 1) // 2, :]


def leslie(f: ArrayLike, s: ArrayLike) -> Array:
    """With `f` as its first row, and `s` below the diagonal."""
    first, below = rnp.atleast_1d(f), rnp.atleast_1d(s)
    size = first.shape[-1]
    if size < 1 or below.shape[-1] != size - 1:
        raise _core.Error(f"a first row of {size} needs one fewer below the diagonal, not {below.shape[-1]}")
    rest = _core.where(rnp.eye(size - 1, size, dtype=bool), below[..., None], 0)
    batch = rnp.broadcast_shapes(first.shape[:-1], below.shape[:-1])
    return _core.concatenate(
        [_core.broadcast_to(each, batch + each.shape[-2:]) for each in (first[..., None, :], rest)], -2
    )


def companion(a: ArrayLike) -> Array:
    """The matrix whose eigenvalues are the polynomial's roots."""
    terms = as_float(rnp.atleast_1d(a))
    return leslie(-terms[..., 1:] / terms[..., :1], rnp.ones_like(terms[..., 2:]))


def fiedler(a: ArrayLike) -> Array:
    """The distances between all pairs."""
    x = rnp.atleast_1d(a)
    return _core.abs(x[..., None] - x[..., None, :])


def hadamard(n: int, dtype: DTypeLike = int) -> Array:
    """Sylvester's matrix of signs, for a power of two."""
    if n < 1 or n & (n - 1):
        raise _core.Error(f"n must be a power of two, not {n}")
    place = rnp.arange(n)
    return (1 - 2 * (_core.population_count(place[:, None] & place) & 1)).astype(dtype)


def dft(n: int, scale: str | None = None, *, dtype: DTypeLike = None) -> Array:
    """The matrix of the Fourier transform, divided by "n" or "sqrtn"."""
    norm = choose("scale", scale or "1", {"1": "backward", "sqrtn": "ortho", "n": "forward"})
    return rnp.fft.fft(rnp.eye(n, dtype=complex if dtype is None else dtype), norm=norm)


def _table(n: int, entry: Callable[[int, int], float]) -> Array:
    return rnp.asarray(np.array([[float(entry(i, j)) for j in range(n)] for i in range(n)]).reshape(n, n), float)


def helmert(n: int, full: bool = False) -> Array:
    """Orthonormal contrasts, and before them if `full` the constant row."""
    return _table(n, lambda i, j: ((j < i) - i * (j == i)) / math.sqrt(i * (i + 1)) if i else n**-0.5)[not full :]


def hilbert(n: int) -> Array:
    """1 / (i + j + 1)."""
    return _table(n, lambda i, j: 1 / (i + j + 1))


def invhilbert(n: int) -> Array:
    """Its inverse."""
    return _table(
        n,
        lambda i, j: (
            (-1) ** (i + j)
            * (i + j + 1)
            * math.comb(n + i, n - j - 1)
            * math.comb(n + j, n - i - 1)
            * math.comb(i + j, i) ** 2
        ),
    )


def pascal(n: int, kind: str | None = None) -> Array:
    """Binomial coefficients: "symmetric", "lower" or "upper"."""
    entries: dict[str, Callable[[int, int], float]] = {
        "symmetric": lambda i, j: math.comb(i + j, i),
        "lower": math.comb,
        "upper": lambda i, j: math.comb(j, i),
    }
    return _table(n, choose("kind", kind or "symmetric", entries))


def invpascal(n: int, kind: str | None = None) -> Array:
    """Its inverse."""
    signs = _table(n, lambda i, j: (-1) ** (i + j))
    if kind in (None, "symmetric"):
        return signs * _table(n, lambda i, j: sum(math.comb(k, i) * math.comb(k, j) for k in range(n)))
    return signs * pascal(n, kind)
