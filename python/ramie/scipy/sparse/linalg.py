"""Krylov solvers. `A` and the preconditioner `M` are matrices, or linear functions of trees like `b`.

Each gives the solution and None, as in JAX. Derivatives come from another solve.
"""

from collections.abc import Callable
from typing import Any

from ramie import _core
from ramie._core import Array
from ramie.lax._implicit import Unknowns

__all__ = ["bicgstab", "cg", "gmres"]


def _solve(
    method: Callable[..., Array],
    a: Any,
    b: Any,
    guess: Any,
    limits: tuple[Any, ...],
    near_inverse: Any,
    restart: int | None = None,
) -> tuple[Any, None]:
    unknowns = Unknowns(b)

    def product(operator: Any) -> Callable[[Array], Array]:
        return unknowns.function(operator if callable(operator) else lambda x: operator @ x)

    start = None if guess is None else unknowns.ravel(guess)
    preconditioner = None if near_inverse is None else product(near_inverse)
    return unknowns.unravel(method(product(a), unknowns.vector, start, *limits, preconditioner, restart)), None


def cg(
    A: Any, b: Any, x0: Any = None, *, tol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None, M: Any = None
) -> tuple[Any, None]:
    """Conjugate gradients, for a positive definite operator."""
    return _solve(_core.cg, A, b, x0, (tol, atol, maxiter), M)


def bicgstab(
    A: Any, b: Any, x0: Any = None, *, tol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None, M: Any = None
) -> tuple[Any, None]:
    """Stabilised biconjugate gradients."""
    return _solve(_core.bicgstab, A, b, x0, (tol, atol, maxiter), M)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    tol: float = 1e-5,
    atol: float = 0.0,
    restart: int = 20,
    maxiter: int | None = None,
    M: Any = None,
    solve_method: str = "batched",
) -> tuple[Any, None]:
    """Generalised minimal residuals, restarted at most `maxiter` times."""
    return _solve(_core.gmres, A, b, x0, (tol, atol, maxiter), M, restart)
