"""Solvers that need only a matrix's products."""

from ramie.scipy.sparse import linalg

__all__ = ["linalg"]
