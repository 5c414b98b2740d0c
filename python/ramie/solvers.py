"""Nonlinear least squares over blocks: the least ½ Σ loss(|residual|²). It works in float64."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ramie import _core, se3, so3
from ramie._core import Array, Iteration
from ramie.io import _exact
from ramie.typing import ArrayLike

__all__ = [
    "Iteration",
    "Manifold",
    "Problem",
    "Residuals",
    "Solution",
    "Unknowns",
    "cauchy",
    "covariances",
    "huber",
    "least_squares",
    "poses",
    "rotations",
    "soft_l1",
    "tukey",
]

Loss = Callable[[Array], Array]


class Manifold(NamedTuple):
    """Where a block lies. `plus(block, step)` is the block after a step of `tangent_size` numbers."""

    tangent_size: int
    plus: Callable[[Array, Array], Array]


def rotations() -> Manifold:
    """Those of `ramie.so3`."""
    return Manifold(3, so3.plus)


def poses() -> Manifold:
    """Those of `ramie.se3`."""
    return Manifold(6, se3.plus)


def huber(scale: ArrayLike) -> Loss:
    """The square up to `scale`, and then linear in the norm."""
    return partial(_core.robust_huber, scale)


def soft_l1(scale: ArrayLike) -> Loss:
    """A smooth `huber`."""
    return partial(_core.robust_soft_l1, scale)


def cauchy(scale: ArrayLike) -> Loss:
    """Logarithmic above `scale`."""
    return partial(_core.robust_cauchy, scale)


def tukey(scale: ArrayLike) -> Loss:
    """Constant above `scale`."""
    return partial(_core.robust_tukey, scale)


@dataclass(frozen=True)
class Unknowns:
    """Blocks of one kind along a first axis, such as all the cameras. Those at `fixed` keep their values."""

    blocks: ArrayLike
    manifold: Manifold | None = None
    fixed: Sequence[int] = ()

    def __post_init__(self) -> None:
        if np.asarray(self.fixed).dtype == bool:
            raise _core.Error("fixed lists the positions of blocks, and is no mask; use np.flatnonzero")


@dataclass(frozen=True)
class Residuals:
    """Residuals of one kind: `function(*blocks, *data)`, which may use `if`.

    Each of `reads` is the position of some unknowns, and the block of them that each residual reads, or one for all.
    Each of `data` has a slice for each residual.
    """

    function: Callable[..., ArrayLike]
    reads: Sequence[tuple[int, ArrayLike]]
    data: Sequence[ArrayLike] = ()
    loss: Loss | None = None
    name: str = ""

    def _call(self, arguments: list[Array]) -> ArrayLike:
        return self.function(*arguments)


class Problem(NamedTuple):
    """All the unknowns, and all the residuals."""

    unknowns: Sequence[Unknowns]
    residuals: Sequence[Residuals]


class Solution(NamedTuple):
    """`blocks` has an array for each of the problem's unknowns."""

    blocks: list[Array]
    cost: Array
    iterations: Array
    converged: Array


def _with_all_digits(problem: Problem) -> Problem:
    """Elsewhere NumPy's float64 becomes float32 on its way in."""
    return Problem(
        [replace(own, blocks=_exact(own.blocks)) for own in problem.unknowns],
        [replace(own, data=[_exact(x) for x in own.data]) for own in problem.residuals],
    )


def least_squares(
    problem: Problem,
    *,
    max_iterations: int = 1000,
    cost_tolerance: float = 1e-8,
    step_tolerance: float = 1e-10,
    gradient_tolerance: float = 1e-10,
    must_converge: bool = True,
    report: Callable[[Iteration], object] | None = None,
) -> Solution:
    """Levenberg and Marquardt's method. `report=print` shows each iteration.

    The solution has derivatives in the data, in the fixed blocks, and in whatever the residuals and losses capture.
    """
    tolerances = cost_tolerance, step_tolerance, gradient_tolerance
    *blocks, cost, iterations, converged = _core.least_squares(
        *_with_all_digits(problem), max_iterations, *tolerances, must_converge, report
    )
    return Solution(blocks, cost, iterations, converged)


def covariances(problem: Problem, solution: Solution, blocks: tuple[int, ArrayLike]) -> Array:
    """For some blocks of one of the unknowns, their squares on the diagonal of (JᵀJ)⁻¹, in the tangent space."""
    return _core.covariances(*_with_all_digits(problem), solution.blocks, blocks)
