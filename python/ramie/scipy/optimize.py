"""Minimisation."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array
from ramie.typing import ArrayLike

__all__ = ["OptimizeResults", "minimize"]


class OptimizeResults(NamedTuple):
    """`status` is 0 if the tolerance was met, 1 if the steps ran out, and 2 if a line search failed."""

    x: Array
    success: Array
    status: Array
    fun: Array
    jac: Array
    hess_inv: Array
    nfev: Array
    njev: Array
    nit: Array


def minimize(
    fun: Callable[..., Any],
    x0: ArrayLike,
    args: tuple[Any, ...] = (),
    *,
    method: str,
    tol: float | None = None,
    options: Mapping[str, Any] | None = None,
) -> OptimizeResults:
    """A local minimum of `fun(x, *args)` over a vector, by "BFGS"."""
    choose("method", method.upper(), {"BFGS": None})

    def bfgs(
        maxiter: int | None = None, norm: float = math.inf, gtol: float = tol or 1e-5, line_search_maxiter: int = 40
    ) -> list[Array]:
        return _core.minimize(lambda x: fun(x, *args), x0, gtol, norm, maxiter, line_search_maxiter)

    x, value, gradient, inverse_hessian, status, steps, evaluations = bfgs(**(options or {}))
    return OptimizeResults(x, status == 0, status, value, gradient, inverse_hessian, evaluations, evaluations, steps)
