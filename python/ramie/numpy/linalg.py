"""Linear algebra on the last two axes, as in `jax.numpy.linalg`."""

import math
from typing import Any, NamedTuple

from ramie import _core
from ramie._arguments import choose, normalize_axis, refuse
from ramie._core import Array, Triangle, to_array
from ramie.typing import ArrayLike, Axis

__all__ = [
    "EighResult", "QRResult", "SVDResult", "SlogdetResult", "cholesky", "det", "eigh", "eigvalsh", "inv", "norm", "qr",
    "slogdet", "solve", "svd", "svdvals", "vector_norm",
]  # fmt: skip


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
    return _core.swapaxes(lower, -1, -2) if upper else lower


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
    choose("method", method or "lu", {"lu": None})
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
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Array | SVDResult:
    """U, the descending singular values and the transpose of V; or the values alone."""
    refuse(hermitian=hermitian)
    return SVDResult(*_core.svd(a, full_matrices)) if compute_uv else svdvals(a)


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
    if ord is None or (ord == "fro" and len(axes) == 2):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2 or ord not in (1, -1, 2, -2, math.inf, -math.inf, "nuc"):
        raise _core.Error(f"ord={ord!r} is not supported for {len(axes)} axes")
    rows, columns = (normalize_axis(each, x.ndim) for each in axes)
    if ord in (2, -2, "nuc"):
        values = svdvals(_core.moveaxis(x, (rows, columns), (-2, -1)))
        size = _core.sum(values, -1, False) if ord == "nuc" else values[..., 0 if ord == 2 else -1]
        return _core.expand_dims(size, (rows, columns)) if keepdims else size
    sums = vector_norm(x, axis=rows if abs(ord) == 1 else columns, keepdims=True, ord=1)
    return (_core.max if ord > 0 else _core.min)(sums, axes, keepdims)
