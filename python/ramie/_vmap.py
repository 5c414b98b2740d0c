"""`vmap`, with JAX's arguments."""

import functools
from collections.abc import Callable
from typing import Any

from ramie import _core, tree
from ramie._arguments import is_module


def _is_none(x: object) -> bool:
    return x is None


def _as_lists(treedef: _core.PyTreeDef, axes: Any) -> Any:
    """A prefix of axes as nested lists, which is how the core takes it."""
    return (
        next(axes)
        if treedef.num_nodes == 1 and treedef.num_leaves == 1
        else [_as_lists(c, axes) for c in treedef.children()]
    )


def _parts_under(prefix: _core.PyTreeDef, whole: Any, option: str) -> list[Any]:
    try:
        return prefix.flatten_up_to(whole)
    except _core.Error as error:
        raise _core.Error(f"vmap: {option} is not a prefix of its tree: {error}") from None


def vmap(
    fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0, *, axis_size: int | None = None
) -> Callable[..., Any]:
    """`fun` applied to each slice of its arguments along an axis, as one vectorised computation.

    The axes are tree prefixes of integers and None. Keyword arguments are mapped along axis 0.
    """
    out_leaves, out_prefix = tree.flatten(out_axes, _is_none)

    @functools.wraps(fun, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        each = tuple(in_axes) if isinstance(in_axes, tuple | list) else (in_axes,) * len(args)
        if len(each) != len(args):
            raise _core.Error(f"vmap: in_axes has {len(each)} entries, but there are {len(args)} positional arguments")
        axes, prefix = tree.flatten((*each, 0), _is_none)
        parts = _parts_under(prefix, (*args, kwargs), "in_axes")

        # What is not mapped need not be an array, and reaches the function as it is.
        kept = [axis is None and not is_module(part) for axis, part in zip(axes, parts, strict=True)]

        def on_one(*slices: Any) -> Any:
            pairs = zip(kept, parts, prefix.flatten_up_to(slices), strict=True)
            *positional, named = prefix.unflatten(whole if is_kept else one for is_kept, whole, one in pairs)
            result = fun(*positional, **named)
            _parts_under(out_prefix, result, "out_axes")
            return result

        arrays = prefix.unflatten(None if is_kept else part for is_kept, part in zip(kept, parts, strict=True))
        return _core.vmap(
            on_one, arrays, _as_lists(prefix, iter(axes)), _as_lists(out_prefix, iter(out_leaves)), axis_size
        )

    return mapped
