"""As in `jax.scipy.linalg`. As there, `check_finite` and the `overwrite` flags change nothing."""

from collections.abc import Callable
from typing import Any, cast

from ramie import _core, lax
from ramie import numpy as rnp
from ramie._arguments import choose, refuse
from ramie._core import Array, Triangle, to_array
from ramie._custom import custom_jvp
from ramie._vmap import vmap
from ramie.typing import ArrayLike

__all__ = [
    "cho_factor", "cho_solve", "cholesky", "det", "eigh", "inv", "lu", "lu_factor", "lu_solve", "qr", "solve",
    "solve_triangular", "svd",
]  # fmt: skip


def _on_columns(solve_for: Callable[[Array], Array], a: Array, b: ArrayLike) -> Array:
    """A right side with one axis less than `a` is a stack of vectors."""
    b = to_array(b)
    return solve_for(b[..., None])[..., 0] if b.ndim in (1, a.ndim - 1) else solve_for(b)


def _is_transposed(trans: int | str) -> bool:
    return choose("trans", str(trans), dict.fromkeys("0N", False) | dict.fromkeys("12TC", True))


def cholesky(a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The upper triangular U of `a = U.mT @ U`, or its transpose, from that triangle of `a`."""
    return rnp.linalg.cholesky(a, upper=not lower, symmetrize_input=False)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """What `cho_solve` takes."""
    return cholesky(a, lower), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """x such that `a @ x` is `b`, given `cho_factor(a)`."""
    factor, lower = to_array(c_and_lower[0]), c_and_lower[1]
    return _on_columns(
        lambda side: _core.cho_solve(factor if lower else _core.swapaxes(factor, -1, -2), side), factor, b
    )


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    debug: Any = None,
    check_finite: bool = True,
) -> Array:
    """x such that one triangle of `a`, or its transpose, times x is `b`."""
    transposed = _is_transposed(trans)
    return _on_columns(lambda side: _core.solve_triangular(a, side, lower, transposed, unit_diagonal), to_array(a), b)


def lu(
    a: ArrayLike, permute_l: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, ...]:
    """P, L and U, whose product is `a`; or with `permute_l` the first two as one."""
    both, _, permutation = _core.lu(a)
    rows, rank = both.shape[-2], min(both.shape[-2:])
    p = _core.swapaxes(_core.one_hot(permutation, rows, both.dtype), -1, -2)
    lower = _core.tril(both, -1)[..., :rank] + rnp.eye(rows, rank, dtype=both.dtype)
    upper = _core.triu(both, 0)[..., :rank, :]
    return (p @ lower, upper) if permute_l else (p, lower, upper)


def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """What `lu_solve` takes: L and U in one matrix, and the pivots."""
    return lax.linalg.lu(a)[:2]


def _permutation_of(pivots: Array) -> Any:
    if pivots.ndim > 1:
        return vmap(_permutation_of)(pivots)

    def exchange(i: Array, order: Array) -> Array:
        return cast(Array, order.at[i].set(order[pivots[i]]).at[pivots[i]].set(order[i]))

    return lax.fori_loop(0, pivots.size, exchange, rnp.arange(pivots.size, dtype="int32"))


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """x such that `a @ x`, or `a.mT @ x`, is `b`, given `lu_factor(a)`."""
    both, permutation, transposed = (
        to_array(lu_and_piv[0]),
        _permutation_of(to_array(lu_and_piv[1])),
        _is_transposed(trans),
    )
    return _on_columns(lambda side: _core.lu_solve(both, permutation, side, transposed), both, b)


def _definite_solve(triangle: Triangle, a: Array, b: Array) -> Array:
    """It reads one triangle but, as in JAX, has the derivative of a general solve."""

    if b.ndim == 1:
        return _definite_solve(triangle, a, b[:, None])[..., 0]

    def by_cholesky(matrix: Array, side: Array) -> Array:
        return _core.cho_solve(_core.cholesky(matrix, triangle), side)

    solved = custom_jvp(by_cholesky)

    @solved.defjvp
    def _(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
        x = solved(*primals)
        return x, by_cholesky(primals[0], tangents[1] - tangents[0] @ x)

    return rnp.asarray(solved(a, b))


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    debug: bool = False,
    check_finite: bool = True,
    assume_a: str = "gen",
) -> Array:
    """x such that `a @ x` is `b`. With `assume_a="pos"` it takes Cholesky's factor of one triangle."""
    if choose("assume_a", assume_a, {"gen": False, "sym": False, "her": False, "pos": True}):
        return _definite_solve(Triangle.lower if lower else Triangle.upper, to_array(a), to_array(b))
    return _core.solve(a, b)


def inv(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The inverse."""
    return _core.inv(a)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant."""
    return _core.det(a)


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: Any = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Array, ...]:
    """Q and R, "full" or "economic"; or "r" alone, in a tuple."""
    both = lax.linalg.qr(
        a, pivoting=pivoting, full_matrices=choose("mode", mode, {"full": True, "economic": False, "r": True})
    )
    return both[1:] if mode == "r" else both


def eigh(
    a: ArrayLike, b: None = None, lower: bool = True, eigvals_only: bool = False, *, check_finite: bool = True
) -> Any:
    """The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns."""
    refuse(b=b)
    return (_core.eigvalsh if eigvals_only else _core.eigh)(a, None)


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
) -> Array | tuple[Array, ...]:
    """U, the descending singular values and the transpose of V; or the values alone."""
    return lax.linalg.svd(a, full_matrices=full_matrices, compute_uv=compute_uv)
