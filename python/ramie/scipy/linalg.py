"""As in `jax.scipy.linalg`. As there, `check_finite` and the `overwrite` flags change nothing."""

from collections.abc import Callable
from typing import Any

from ramie import _core, lax
from ramie import numpy as rnp
from ramie._arguments import choose, refuse
from ramie._autodiff import jvp
from ramie._core import Array, Triangle, to_array
from ramie._custom import custom_jvp
from ramie._omitted import explain_missing
from ramie.numpy._elementwise import as_float
from ramie.scipy._special_matrices import (
    block_diag,
    circulant,
    companion,
    convolution_matrix,
    dft,
    fiedler,
    hadamard,
    hankel,
    helmert,
    hilbert,
    invhilbert,
    invpascal,
    leslie,
    pascal,
    toeplitz,
)
from ramie.typing import ArrayLike

__all__ = [
    "block_diag", "cho_factor", "cho_solve", "cholesky", "circulant", "companion", "convolution_matrix", "det", "dft",
    "eigh", "eigh_tridiagonal", "expm", "expm_frechet", "fiedler", "hadamard", "hankel", "helmert", "hessenberg",
    "hilbert", "inv", "invhilbert", "invpascal", "leslie", "lu", "lu_factor", "lu_solve", "pascal", "polar", "qr",
    "qr_multiply", "schur", "solve", "solve_sylvester", "solve_triangular", "sqrtm", "svd", "toeplitz",
]  # fmt: skip
__getattr__ = explain_missing(__name__)


def _adjoint(a: ArrayLike) -> Array:
    return _core.conj(_core.swapaxes(a, -1, -2))


def _on_columns(solve_for: Callable[[Array], Array], a: Array, b: ArrayLike) -> Array:
    """A right side with one axis less than `a` is a stack of vectors."""
    b = to_array(b)
    return (
        solve_for(b[..., None])[..., 0]
        if b.ndim == 1 or (b.ndim == a.ndim - 1 and b.shape[-1] == a.shape[-1])
        else solve_for(b)
    )


def _as_asked(a: ArrayLike, trans: int | str) -> tuple[Array, bool]:
    """The matrix, conjugated if need be, and whether to transpose it."""
    kind = choose("trans", str(trans), dict(zip("0N1T2C", (0, 0, 1, 1, 2, 2), strict=True)))
    return _core.conj(a) if kind == 2 else to_array(a), kind > 0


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
    return _on_columns(lambda side: _core.cho_solve(factor if lower else _adjoint(factor), side), factor, b)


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
    a, transposed = _as_asked(a, trans)
    return _on_columns(lambda side: _core.solve_triangular(a, side, lower, transposed, unit_diagonal), a, b)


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


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """x such that `a @ x`, or `a.mT @ x`, is `b`, given `lu_factor(a)`."""
    both, transposed = _as_asked(lu_and_piv[0], trans)
    permutation = lax.linalg.lu_pivots_to_permutation(lu_and_piv[1], both.shape[-2])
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
    """Q and R, "full" or "economic"; or "r" alone, in a tuple. With `pivoting` the order of the columns comes last."""
    both = lax.linalg.qr(
        a, pivoting=pivoting, full_matrices=choose("mode", mode, {"full": True, "economic": False, "r": True})
    )
    return both[1:] if mode == "r" else both


def qr_multiply(
    a: ArrayLike,
    c: ArrayLike,
    mode: str = "right",
    pivoting: bool = False,
    conjugate: bool = False,
    overwrite_a: bool = False,
    overwrite_c: bool = False,
) -> tuple[Array, ...]:
    """`c @ Q` or, on the "left", `Q @ c`; and then the rest of the economic `qr`."""
    q, *rest = qr(a, mode="economic", pivoting=pivoting)
    q = _core.conj(q) if conjugate else q
    return _core.matmul(*choose("mode", mode, {"left": (q, c), "right": (c, q)})), *rest


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    turbo: bool = True,
    eigvals: None = None,
    type: int = 1,
    check_finite: bool = True,
) -> Any:
    """The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns; or those of a v = w b v."""
    refuse(eigvals=eigvals, type=type != 1 and type)
    if b is None:
        return (_core.eigvalsh if eigvals_only else _core.eigh)(a, None)
    factor = _core.cholesky(b, None)
    reduced = solve_triangular(factor, _adjoint(solve_triangular(factor, a, lower=True)), lower=True)
    values, vectors = _core.eigh(reduced, None)
    return values if eigvals_only else (values, solve_triangular(factor, vectors, "C", lower=True))


def eigh_tridiagonal(
    d: ArrayLike,
    e: ArrayLike,
    *,
    eigvals_only: bool = False,
    select: str = "a",
    select_range: tuple[int, int] | None = None,
    tol: float | None = None,
    key: Any = None,
) -> Any:
    """`eigh` of the matrix with this diagonal, and `e` below it. `select="i"` keeps a closed range of positions."""
    matrix = rnp.diag(d) + rnp.diag(e, -1) + rnp.diag(_core.conj(e), 1)
    first, last = (
        select_range if choose("select", select, {"a": False, "i": True}) and select_range else (0, len(matrix))
    )
    if eigvals_only:
        return _core.eigvalsh(matrix, None)[first : last + 1]
    return tuple(each[..., first : last + 1] for each in _core.eigh(matrix, None))


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Array | tuple[Array, ...]:
    """U, the descending singular values and the adjoint of V; or the values alone."""
    return lax.linalg.svd(a, full_matrices=full_matrices, compute_uv=compute_uv)


def polar(
    a: ArrayLike,
    side: str = "right",
    *,
    method: str = "qdwh",
    eps: float | None = None,
    max_iterations: int | None = None,
) -> tuple[Array, Array]:
    """A unitary U and a positive P, with `a = U @ P` or on the "left" `P @ U`. Either method is by the SVD."""
    u, s, vh = _core.svd(a, False)
    basis = choose("side", side, {"right": _adjoint(vh), "left": u})
    return u @ vh, (basis * s[..., None, :]) @ _adjoint(basis)


def schur(a: ArrayLike, output: str = "real") -> tuple[Array, Array]:
    """T and a unitary Z, with `a = Z @ T @ Z.conj().mT`. A real T has blocks of 2 x 2 along its diagonal."""
    return _core.schur(as_float(a) * choose("output", output, {"real": 1, "complex": 1 + 0j}))


def hessenberg(a: ArrayLike, *, calc_q: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """A similar matrix with zeros below its first subdiagonal, and if asked the unitary one that makes it."""
    both = _core.hessenberg(a)
    return both if calc_q else both[0]


def expm(A: ArrayLike, *, upper_triangular: bool = False, max_squarings: int = 16) -> Array:
    """The exponential. It is NaN if the matrix would have to be halved more than `max_squarings` times."""
    return _core.expm(A, max_squarings)


def expm_frechet(A: ArrayLike, E: ArrayLike, *, method: str | None = None, compute_expm: bool = True) -> Any:
    """The exponential, and its derivative in the direction E."""
    both = jvp(expm, (as_float(A),), (as_float(E),))
    return both if compute_expm else both[1]


def sqrtm(A: ArrayLike, blocksize: int = 1) -> Array:
    """The principal square root, which is complex."""
    return _core.sqrtm(A)


def solve_sylvester(A: ArrayLike, B: ArrayLike, C: ArrayLike, *, method: str = "schur", tol: float = 1e-8) -> Array:
    """X such that `A @ X + X @ B` is C. It is NaN if an eigenvalue of A is within `tol` of one of -B."""
    of_a, of_b = (_core.eigvals(_core.stop_gradient(each)) for each in (A, B))
    is_singular = (abs(of_a[..., None] + of_b[..., None, :]) < tol).any((-2, -1), keepdims=True)
    return _core.where(is_singular, rnp.nan, _core.solve_sylvester(A, B, C))
