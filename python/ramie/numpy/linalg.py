"""Linear algebra on the last two axes, as in `jax.numpy.linalg`."""

import math
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ramie import _core
from ramie._arguments import choose, normalize_axis
from ramie._core import Array, Triangle, to_array
from ramie._omitted import explain_missing
from ramie.numpy import _products
from ramie.numpy._layout import matrix_transpose
from ramie.numpy._products import matmul, tensordot, vecdot
from ramie.typing import ArrayLike, Axis, DTypeLike

__all__ = [
    "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq", "matmul",
    "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr",
    "slogdet", "solve", "svd", "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip
__getattr__ = explain_missing(__name__)


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _triangle(uplo: str | None, symmetrize_input: bool) -> Triangle | None:
    chosen = choose("UPLO", uplo or "L", {"L": Triangle.lower, "U": Triangle.upper})
    return None if symmetrize_input else chosen


def cholesky(a: ArrayLike, *, upper: bool = False, symmetrize_input: bool = True) -> Array:
    """The lower triangular L of `a = L @ L.mT`, or its transpose. It is NaN unless `a` is positive definite."""
    lower = _core.cholesky(a, _triangle("U" if upper else "L", symmetrize_input))
    return _core.conj(lower).mT if upper else lower


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """x such that `a @ x` is `b`, which is one vector or a stack of matrices."""
    return _core.solve(a, b)


def inv(a: ArrayLike) -> Array:
    """The inverse, which is not finite if `a` is singular."""
    return _core.inv(a)


def det(a: ArrayLike) -> Array:
    """The determinant."""
    return _core.det(a)


def slogdet(a: ArrayLike, *, method: str | None = None) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size."""
    choose("method", method or "lu", {"lu": None, "qr": None})
    return SlogdetResult(*_core.slogdet(a))


def qr(a: ArrayLike, mode: str = "reduced") -> Array | QRResult:
    """An orthogonal Q and an upper triangular R: "reduced", "complete", or "r" alone."""
    both = QRResult(*_core.qr(a, choose("mode", mode, {"reduced": False, "complete": True, "r": False})))
    return both.R if mode == "r" else both


def eigh(a: ArrayLike, UPLO: str | None = None, symmetrize_input: bool = True) -> EighResult:
    """The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns."""
    return EighResult(*_core.eigh(a, _triangle(UPLO, symmetrize_input)))


def eigvalsh(a: ArrayLike, UPLO: str | None = "L", *, symmetrize_input: bool = True) -> Array:
    """The ascending eigenvalues of a symmetric matrix."""
    return _core.eigvalsh(a, _triangle(UPLO, symmetrize_input))


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    subset_by_index: tuple[int, int] | None = None,
) -> Array | SVDResult:
    """U, the descending singular values and the transpose of V; or the values alone."""
    x = to_array(a)
    x = x / 2 + _core.conj(x).mT / 2 if hermitian else x
    if subset_by_index in (None, (0, min(x.shape[-2:]))):
        return SVDResult(*_core.svd(x, full_matrices)) if compute_uv else svdvals(x)
    chosen = slice(*subset_by_index or ())
    u, s, vh = _core.svd(x, False)
    return SVDResult(u[..., chosen], s[..., chosen], vh[..., chosen, :]) if compute_uv else s[..., chosen]


def svdvals(x: ArrayLike, /) -> Array:
    """The descending singular values."""
    return _core.svdvals(x)


def vector_norm(x: ArrayLike, /, *, axis: Axis = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of the elements along the axes, taken as one vector."""
    if isinstance(ord, str):
        raise _core.Error(f"ord={ord!r} is not a vector norm")
    return _core.vector_norm(x, ord, axis, keepdims)


def norm(x: ArrayLike, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Array:
    """A vector norm along one axis, or a matrix norm along two."""
    x = to_array(x)
    axes = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
    if ord is None or (ord in ("fro", "f") and len(axes) == 2):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2 or ord not in (1, -1, 2, -2, math.inf, -math.inf, "nuc"):
        raise _core.Error(f"ord={ord!r} is not supported for {len(axes)} axes")
    rows, columns = (normalize_axis(each, x.ndim) for each in axes)
    if ord in (2, -2, "nuc"):
        values = svdvals(_core.moveaxis(x, (rows, columns), (-2, -1)))
        size = values.sum(-1) if ord == "nuc" or not values.size else values[..., 0 if ord == 2 else -1]
        return _core.expand_dims(size, (rows, columns)) if keepdims else size
    sums = vector_norm(x, axis=rows if abs(ord) == 1 else columns, keepdims=True, ord=1)
    return _core.max(sums, axes, keepdims, None, 0) if ord > 0 else _core.min(sums, axes, keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    """A norm of the last two axes."""
    return norm(x, ord, (-2, -1), keepdims)


def cond(x: ArrayLike, p: Any = None) -> Array:
    """The condition number in the norm of order `p`: by default, 2."""
    if p in (None, 2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        ratio = matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    return _core.where(_core.isnan(ratio) & ~_core.isnan(x).any((-2, -1)), math.inf, ratio)


def eig(a: ArrayLike) -> EigResult:
    """The complex eigenvalues of any square matrix, and its eigenvectors as columns."""
    return EigResult(*_core.eig(a))


def eigvals(a: ArrayLike) -> Array:
    """The complex eigenvalues of any square matrix."""
    return _core.eigvals(a)


def pinv(
    a: ArrayLike, rtol: ArrayLike | None = None, hermitian: bool = False, *, rcond: ArrayLike | None = None
) -> Array:
    """The pseudoinverse. Singular values up to `rtol` times the largest count as zeros."""
    return _core.pinv(a, rcond if rtol is None else rtol)


def matrix_rank(
    M: ArrayLike, rtol: ArrayLike | None = None, *, hermitian: bool = False, tol: ArrayLike | None = None
) -> Array:
    """How many singular values are above `tol`, or above `rtol` times the largest."""
    x = to_array(M)
    if x.ndim < 2:
        return x.any().astype(int)
    return _core.matrix_rank(x, rtol) if tol is None else (svdvals(x) > _core.expand_dims(tol, -1)).sum(-1)


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None, *, numpy_resid: bool = False) -> tuple[Array, ...]:
    """The x for which `a @ x` is nearest to `b`, the squared residuals, the rank and the singular values."""
    if isinstance(rcond, int | float) and rcond < 0:
        rcond = float(np.finfo(_core.divide(a, 1).dtype).eps)
    x, residuals, rank, values = _core.lstsq(a, b, rcond)
    rows, columns = np.shape(a)[-2:]
    return x, residuals.ravel()[:0] if numpy_resid and (rank < columns or rows <= columns) else residuals, rank, values


def matrix_power(a: ArrayLike, n: int) -> Array:
    """A whole power."""
    return _core.matrix_power(a, n)


def multi_dot(arrays: Sequence[ArrayLike], *, precision: Any = None) -> Array:
    """The product of a chain of matrices, in a cheap order. Those at the ends may be vectors."""
    letters = string.ascii_letters[: len(arrays) + 1]
    first, last = (int(np.ndim(x) == 1) for x in (arrays[0], arrays[-1]))
    terms = [letters[max(i, first) : min(i + 2, len(letters) - last)] for i in range(len(arrays))]
    if len(arrays) < 2:
        raise _core.Error("multi_dot needs at least two arrays")
    return _core.einsum(f"{','.join(terms)}->{'' if first else letters[0]}{'' if last else letters[-1]}", arrays)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse under `tensordot` with `ind` axes."""
    shape = np.shape(a)
    return inv(_core.reshape(a, (math.prod(shape[:ind]), -1))).reshape(shape[ind:] + shape[:ind])


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """x for which the `tensordot` of `a` and x is `b`. `axes` of `a` are first moved last."""
    moved = _core.moveaxis(a, axes or (), range(-len(axes or ()), 0))
    return solve(moved.reshape(np.size(b), -1), to_array(b).ravel()).reshape(moved.shape[np.ndim(b) :])


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross product of vectors of three elements."""
    return _core.cross(x1, x2, axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of the last two axes."""
    return _core.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """The sum of that."""
    return _products.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Each element of one vector times each of another."""
    if np.ndim(x1) != 1 or np.ndim(x2) != 1:
        raise _core.Error(f"outer needs vectors, not shapes {np.shape(x1)} and {np.shape(x2)}")
    return _core.outer(x1, x2)
