"""Solves whose derivatives come from their equations. The core sees a tree of unknowns as one vector."""

from collections.abc import Callable
from typing import Any

from ramie import _core, tree
from ramie._core import Array
from ramie.flatten_util import ravel_pytree


class Unknowns:
    """Takes trees like one, and functions of them, to vectors and back."""

    def __init__(self, like: Any) -> None:
        self.vector, self.unravel = ravel_pytree(like)
        self._types = tree.map(lambda leaf: _core.to_array(leaf).shape, [like])
        self._extras = tree.structure(None)

    def ravel(self, value: Any) -> Array:
        types = tree.map(lambda leaf: _core.to_array(leaf).shape, [value])
        if types != self._types:
            raise _core.Error(f"needs a tree with the shapes {self._types[0]}, not {types[0]}")
        return ravel_pytree(value)[0]

    def function(self, f: Callable[[Any], Any]) -> Callable[[Array], Array]:
        return lambda vector: self.ravel(f(self.unravel(vector)))

    def solver(self, solve: Callable[..., Any], has_aux: bool) -> Callable[..., list[Array]]:
        """It gives the solution, and then the leaves of what comes with it."""

        def on_vectors(f: Callable[[Array], Array], vector: Array) -> list[Array]:
            result = solve(lambda value: self.unravel(f(self.ravel(value))), self.unravel(vector))
            extras, self._extras = tree.flatten(result[1]) if has_aux else ([], self._extras)
            return [self.ravel(result[0] if has_aux else result), *extras]

        return on_vectors

    def result(self, leaves: list[Array], has_aux: bool) -> Any:
        solution = self.unravel(leaves[0])
        return (solution, self._extras.unflatten(leaves[1:])) if has_aux else solution


def custom_linear_solve(
    matvec: Callable[[Any], Any],
    b: Any,
    solve: Callable[..., Any],
    transpose_solve: Callable[..., Any] | None = None,
    symmetric: bool = False,
    has_aux: bool = False,
) -> Any:
    """`solve(matvec, b)`, which must be the x for which the linear `matvec(x)` is b."""
    unknowns = Unknowns(b)
    back = None if transpose_solve is None else Unknowns(b).solver(transpose_solve, has_aux)
    leaves = _core.custom_linear_solve(
        unknowns.function(matvec),
        unknowns.vector,
        unknowns.solver(solve, has_aux),
        None if back is None else lambda f, y: back(f, y)[0],
        symmetric,
    )
    return unknowns.result(leaves, has_aux)


def custom_root(
    f: Callable[[Any], Any],
    initial_guess: Any,
    solve: Callable[..., Any],
    tangent_solve: Callable[..., Any],
    has_aux: bool = False,
) -> Any:
    """`solve(f, initial_guess)`, which must be a zero of f. `tangent_solve(g, y)` is the x for which `g(x)` is y."""
    unknowns = Unknowns(initial_guess)
    tangent = unknowns.solver(tangent_solve, False)
    leaves = _core.custom_root(
        unknowns.function(f), unknowns.vector, unknowns.solver(solve, has_aux), lambda g, y: tangent(g, y)[0]
    )
    return unknowns.result(leaves, has_aux)
