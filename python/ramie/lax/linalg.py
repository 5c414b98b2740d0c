"""Factorisations and triangular solves, as in `jax.lax.linalg`."""

from ramie import _core
from ramie._arguments import refuse
from ramie._core import Array, Triangle, to_array
from ramie.typing import ArrayLike

__all__ = ["cholesky", "eigh", "lu", "qr", "svd", "triangular_solve"]


def _triangle(lower: bool, symmetrize_input: bool) -> Triangle | None:
    return None if symmetrize_input else Triangle.lower if lower else Triangle.upper


def cholesky(x: ArrayLike, *, symmetrize_input: bool = True) -> Array:
    """The lower triangular L of `x = L @ L.mT`, which is NaN unless `x` is positive definite."""
    return _core.cholesky(x, _triangle(True, symmetrize_input))


def lu(x: ArrayLike) -> tuple[Array, Array, Array]:
    """L and U in one matrix, the pivots, and the permutation of the rows."""
    factors, pivots, permutation = _core.lu(x)
    return factors, pivots, permutation


def qr(x: ArrayLike, *, pivoting: bool = False, full_matrices: bool = True) -> tuple[Array, Array]:
    """An orthogonal Q and an upper triangular R, whose product is `x`."""
    refuse(pivoting=pivoting)
    return _core.qr(x, full_matrices)


def eigh(
    x: ArrayLike, *, lower: bool = True, symmetrize_input: bool = True, sort_eigenvalues: bool = True
) -> tuple[Array, Array]:
    """The eigenvectors of a symmetric matrix, as columns, and then its ascending eigenvalues."""
    values, vectors = _core.eigh(x, _triangle(lower, symmetrize_input))
    return vectors, values


def svd(x: ArrayLike, *, full_matrices: bool = True, compute_uv: bool = True) -> Array | tuple[Array, ...]:
    """U, the descending singular values and the transpose of V; or the values alone."""
    return tuple(_core.svd(x, full_matrices)) if compute_uv else _core.svdvals(x)


def triangular_solve(
    a: ArrayLike,
    b: ArrayLike,
    *,
    left_side: bool = False,
    lower: bool = False,
    transpose_a: bool = False,
    conjugate_a: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """x such that `x @ a`, or with `left_side` `a @ x`, is `b`. Only one triangle of `a` is read."""
    a, b = to_array(a), to_array(b)
    is_vector = b.ndim == a.ndim - 1
    columns = b[..., None] if is_vector else b if left_side else _core.swapaxes(b, -1, -2)
    x = _core.solve_triangular(a, columns, lower, transpose_a == left_side, unit_diagonal)
    return x[..., 0] if is_vector else x if left_side else _core.swapaxes(x, -1, -2)
