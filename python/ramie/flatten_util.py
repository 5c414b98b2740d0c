"""Trees as vectors."""

from collections.abc import Callable
from typing import Any

from ramie import _core, tree
from ramie._core import Array
from ramie.typing import ArrayLike

__all__ = ["ravel_pytree"]


def ravel_pytree(pytree: Any) -> tuple[Array, Callable[[ArrayLike], Any]]:
    """A tree's elements in one vector, of their common dtype, and a function from such a vector to such a tree."""
    leaves, structure = tree.flatten(pytree)
    vector, like = _core.ravel_leaves(leaves)
    return vector, lambda other: structure.unflatten(_core.unravel_leaves(other, like))
