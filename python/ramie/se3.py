"""Poses along the last axis: a translation and then a rotation of `so3`. A tangent has the same order."""

from ramie import _core
from ramie._core import Array
from ramie.typing import ArrayLike

__all__ = ["act", "compose", "exp", "inverse", "log", "plus"]


def exp(tangent: ArrayLike) -> Array:
    """The pose that the tangent reaches from the identity."""
    return _core.se3_exp(tangent)


def log(pose: ArrayLike) -> Array:
    """The tangent, whose angle is at most a half turn."""
    return _core.se3_log(pose)


def compose(a: ArrayLike, b: ArrayLike) -> Array:
    """b, and then a."""
    return _core.se3_compose(a, b)


def inverse(pose: ArrayLike) -> Array:
    """The pose that undoes it."""
    return _core.se3_inverse(pose)


def act(pose: ArrayLike, point: ArrayLike) -> Array:
    """The point, moved."""
    return _core.se3_act(pose, point)


def plus(pose: ArrayLike, tangent: ArrayLike) -> Array:
    """`compose(pose, exp(tangent))`, with a quaternion of length 1."""
    return _core.se3_plus(pose, tangent)
