"""Factorisations and triangular solves, as in `jax.lax.linalg`."""

from typing import Any

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import refuse
from ramie._core import Array, Triangle, to_array
from ramie._omitted import explain_missing
from ramie._vmap import vmap
from ramie.typing import ArrayLike

__all__ = [
    "cholesky", "cholesky_update", "eig", "eigh", "lu", "lu_pivots_to_permutation", "qr", "schur", "svd",
    "triangular_solve", "tridiagonal_solve",
]  # fmt: skip
__getattr__ = explain_missing(__name__)


def _triangle(lower: bool, symmetrize_input: bool) -> Triangle | None:
    return None if symmetrize_input else Triangle.lower if lower else Triangle.upper


def cholesky(x: ArrayLike, *, symmetrize_input: bool = True) -> Array:
    """The lower triangular L of `x = L @ L.mT`, which is NaN unless `x` is positive definite."""
    return _core.cholesky(x, _triangle(True, symmetrize_input))


def lu(x: ArrayLike) -> tuple[Array, Array, Array]:
    """L and U in one matrix, the pivots, and the permutation of the rows."""
    factors, pivots, permutation = _core.lu(x)
    return factors, pivots, permutation


def lu_pivots_to_permutation(pivots: ArrayLike, permutation_size: int) -> Array:
    """The order of the rows after those exchanges."""
    partners = to_array(pivots)
    if partners.ndim > 1:
        return to_array(vmap(lambda each: lu_pivots_to_permutation(each, permutation_size))(partners))

    def exchange(i: Array, order: Array) -> Any:
        return order.at[i].set(order[partners[i]]).at[partners[i]].set(order[i])

    return to_array(_core.fori_loop(0, partners.size, exchange, rnp.arange(permutation_size, dtype="int32"), None))


def qr(x: ArrayLike, *, pivoting: bool = False, full_matrices: bool = True) -> tuple[Array, ...]:
    """An orthogonal Q and an upper triangular R, whose product is `x`; or `x[:, order]`, with that order last."""
    if not pivoting:
        return _core.qr(x, full_matrices)
    order = _core.column_pivots(x)
    return *_core.qr(rnp.take_along_axis(x, order[..., None, :], -1), full_matrices), order


def eigh(
    x: ArrayLike,
    *,
    lower: bool = True,
    symmetrize_input: bool = True,
    sort_eigenvalues: bool = True,
    subset_by_index: tuple[int, int] | None = None,
) -> tuple[Array, Array]:
    """The eigenvectors of a symmetric matrix, as columns, and then its ascending eigenvalues."""
    values, vectors = _core.eigh(x, _triangle(lower, symmetrize_input))
    some = slice(*subset_by_index or [None])
    return vectors[..., some], values[..., some]


def eig(
    x: ArrayLike,
    *,
    compute_left_eigenvectors: bool = True,
    compute_right_eigenvectors: bool = True,
    enable_eigvec_derivs: bool = False,
    implementation: Any = None,
) -> list[Array]:
    """The complex eigenvalues, and then the eigenvectors that are asked for."""
    values, *right = _core.eig(x) if compute_right_eigenvectors else [_core.eigvals(x)]
    return [values, *([_core.left_eigenvectors(x)] if compute_left_eigenvectors else []), *right]


def schur(
    x: ArrayLike, *, compute_schur_vectors: bool = True, sort_eig_vals: bool = False, select_callable: None = None
) -> tuple[Array, ...]:
    """T, and the unitary Z of `x = Z @ T @ Z.conj().mT`."""
    refuse(sort_eig_vals=sort_eig_vals, select_callable=select_callable)
    return _core.schur(x)[: 1 + compute_schur_vectors]


def svd(
    x: ArrayLike, *, full_matrices: bool = True, compute_uv: bool = True, algorithm: Any = None
) -> Array | tuple[Array, ...]:
    """U, the descending singular values and the adjoint of V; or the values alone."""
    return tuple(_core.svd(x, full_matrices)) if compute_uv else _core.svdvals(x)


def cholesky_update(r_matrix: ArrayLike, w_vector: ArrayLike) -> Array:
    """The upper factor of `r.T @ r + outer(w, w)`."""
    r = _core.qr(rnp.vstack([r_matrix, w_vector]), False)[1]
    return _core.where(rnp.diagonal(r)[:, None] < 0, -r, r)


def tridiagonal_solve(
    dl: ArrayLike, d: ArrayLike, du: ArrayLike, b: ArrayLike, *, perturb_singular: bool = False
) -> Array:
    """x such that the matrix with these three diagonals, times the matrix x, is `b`."""
    refuse(perturb_singular=perturb_singular)
    return _core.tridiagonal_solve(dl, d, du, b)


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
    a, b = _core.conj(a) if conjugate_a else to_array(a), to_array(b)
    is_vector = b.ndim == a.ndim - 1
    columns = b[..., None] if is_vector else b if left_side else _core.swapaxes(b, -1, -2)
    x = _core.solve_triangular(a, columns, lower, transpose_a == left_side, unit_diagonal)
    return x[..., 0] if is_vector else x if left_side else _core.swapaxes(x, -1, -2)
