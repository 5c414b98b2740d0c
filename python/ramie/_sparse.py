"""Sparse derivatives."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ramie import _core
from ramie._core import Array
from ramie.tree_util import register_dataclass


@dataclass(frozen=True)
class CompressedRows:
    """A sparse matrix. For SciPy it is `csr_array((m.data, m.indices, m.indptr), m.shape)`."""

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    def todense(self) -> Array:
        return _core.to_dense(self.data, self.indices, self.indptr, self.shape)


register_dataclass(CompressedRows, ["data", "indices", "indptr"], ["shape"])


def _derivative(f: Callable[..., Any], order: int) -> Callable[..., CompressedRows]:
    @functools.wraps(f)
    def derivative(*args: Any, **kwargs: Any) -> CompressedRows:
        (data, indices, indptr), columns = _core.sparse_derivative(functools.partial(f, **kwargs), args, order)
        return CompressedRows(data, indices, indptr, (len(indptr) - 1, columns))

    return derivative


def sparse_jacobian(f: Callable[..., Any]) -> Callable[..., CompressedRows]:
    """The Jacobian of `f` by its first argument. That and the result count as vectors, as in `ravel_pytree`.

    The pattern comes from the program, and holds for all values of the floats among the positional arguments. Under
    `jit` it is found once.
    """
    return _derivative(f, 1)


def sparse_hessian(f: Callable[..., Any]) -> Callable[..., CompressedRows]:
    """As `sparse_jacobian`, for the Hessian of a scalar function. It has both triangles."""
    return _derivative(f, 2)
