"""Ordinary differential equations."""

import math
from collections.abc import Callable
from typing import Any

from ramie import _core
from ramie._core import Array
from ramie._vmap import vmap
from ramie.flatten_util import ravel_pytree
from ramie.typing import ArrayLike

__all__ = ["odeint"]


def odeint(
    func: Callable[..., Any],
    y0: Any,
    t: ArrayLike,
    *args: Any,
    rtol: float = 1.4e-8,
    atol: float = 1.4e-8,
    mxstep: float = math.inf,
    hmax: float = math.inf,
) -> Any:
    """The solution of y' = func(y, t, *args) at rising times, by adaptive steps. It has reverse-mode derivatives."""
    flat, unravel = ravel_pytree(y0)

    def slope(y: Array, time: Array) -> Array:
        return ravel_pytree(func(unravel(y), time, *args))[0]

    return vmap(unravel)(_core.odeint(slope, flat, t, rtol, atol, mxstep, hmax))
