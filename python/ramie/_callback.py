"""Python's own code inside a compiled program."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core, _dtypes, tree
from ramie import numpy as rnp
from ramie._arguments import choose

_METHODS = {
    "sequential": _core.VmapMethod.sequential,
    "sequential_unrolled": _core.VmapMethod.sequential,
    "expand_dims": _core.VmapMethod.expand_dims,
    "broadcast_all": _core.VmapMethod.broadcast_all,
}


def pure_callback(
    callback: Callable[..., Any], result_shape_dtypes: Any, *args: Any, vmap_method: str | None = None, **kwargs: Any
) -> Any:
    """Calls `callback` on NumPy arrays when the program runs. Its result must have the given shapes and dtypes.

    It must be pure: a call may be repeated, merged or dropped. An exception in it reaches the caller. `vmap` calls it
    for each element, unless `vmap_method` is "expand_dims" or "broadcast_all".
    """
    method = choose("vmap_method", vmap_method or "sequential", _METHODS)
    return _call_back(callback, result_shape_dtypes, args, kwargs, method, has_effects=False)


def io_callback(
    callback: Callable[..., Any], result_shape_dtypes: Any, *args: Any, ordered: bool = False, **kwargs: Any
) -> Any:
    """As `pure_callback`, for a function with effects. It is called once for each call, and always in order."""
    return _call_back(callback, result_shape_dtypes, args, kwargs, _METHODS["sequential"], has_effects=True)


def _call_back(
    callback: Callable[..., Any], results: Any, args: Any, kwargs: Any, method: _core.VmapMethod, has_effects: bool
) -> Any:
    like, structure = tree.flatten(tree.map(lambda x: _core.placeholder(x.shape, x.dtype), results))
    dtypes = [leaf.dtype for leaf in like]

    def call(positional: Any, named: Any) -> list[Any]:
        positional, named = tree.map(_for_python, (positional, named))
        returned = callback(*positional, **named)
        leaves = structure.flatten_up_to(returned) if len(like) == 1 else tree.leaves(returned)
        if len(leaves) != len(like):
            raise _core.Error(f"the callback gave {len(leaves)} arrays, and {len(like)} were declared")
        # NumPy's results are 64 bits wide by default, and are narrowed unless they were declared so.
        arrays = map(_for_python, leaves)
        return [rnp.asarray(x, dtype if x.dtype == dtype else None) for x, dtype in zip(arrays, dtypes, strict=True)]

    return structure.unflatten(_core.call_back(call, like, (args, kwargs), method, has_effects))


def _for_python(x: Any) -> Any:
    return x if getattr(x, "dtype", None) is _dtypes.KEY else np.asarray(x)
