"""Rotations, as unit quaternions x, y, z, w along the last axis. A tangent is the axis times the angle."""

from ramie import _core
from ramie._core import Array
from ramie.typing import ArrayLike

__all__ = ["act", "compose", "exp", "from_matrix", "inverse", "log", "plus", "to_matrix"]


def exp(tangent: ArrayLike) -> Array:
    """The rotation that the tangent reaches from the identity."""
    return _core.so3_exp(tangent)


def log(rotation: ArrayLike) -> Array:
    """The tangent, whose angle is at most a half turn."""
    return _core.so3_log(rotation)


def compose(a: ArrayLike, b: ArrayLike) -> Array:
    """b, and then a."""
    return _core.so3_compose(a, b)


def inverse(rotation: ArrayLike) -> Array:
    """The rotation that undoes it."""
    return _core.so3_inverse(rotation)


def act(rotation: ArrayLike, point: ArrayLike) -> Array:
    """The point, moved."""
    return _core.so3_act(rotation, point)


def plus(rotation: ArrayLike, tangent: ArrayLike) -> Array:
    """`compose(rotation, exp(tangent))`, with a quaternion of length 1."""
    return _core.so3_plus(rotation, tangent)


def to_matrix(rotation: ArrayLike) -> Array:
    """The 3 x 3 matrix."""
    return _core.so3_to_matrix(rotation)


def from_matrix(matrix: ArrayLike) -> Array:
    """The quaternion of a 3 x 3 matrix."""
    return _core.so3_from_matrix(matrix)
