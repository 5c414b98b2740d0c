"""`vmap`, with JAX's arguments."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from ramie import _core
from ramie._arguments import one_axis_name
from ramie._prefixes import Mapping


def vmap(
    fun: Callable[..., Any],
    in_axes: Any = 0,
    out_axes: Any = 0,
    axis_name: Hashable = None,
    axis_size: int | None = None,
) -> Callable[..., Any]:
    """`fun` applied to each slice of its arguments along an axis, as one vectorised computation.

    The axes are tree prefixes of integers and None. Keyword arguments are mapped along axis 0. With a name, collectives
    such as `lax.psum` work over the elements.
    """
    mapping = Mapping("vmap", "axes", _core.vmap, (axis_size, one_axis_name(axis_name)))

    @functools.wraps(fun, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        return mapping.call(fun, (*args, kwargs), (*mapping.for_each_argument(in_axes, len(args)), 0), out_axes)

    return mapped
