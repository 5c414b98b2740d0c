"""What vmap, pmap and shard_map share: their options are prefixes of the arguments' and the result's trees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ramie import _core, tree
from ramie._arguments import is_module


def _is_none(x: object) -> bool:
    return x is None


def _as_lists(treedef: _core.PyTreeDef, leaves: Iterator[Any]) -> Any:
    """A prefix as nested lists, which is how the core takes it."""
    is_leaf = treedef.num_nodes == 1 and treedef.num_leaves == 1
    return next(leaves) if is_leaf else [_as_lists(child, leaves) for child in treedef.children()]


@dataclass(frozen=True)
class Mapping:
    """`core(f, (*args, kwargs), in_prefix, out_prefix, *options)` is the transform itself."""

    name: str
    unit: str
    core: Callable[..., Any]
    options: tuple[Any, ...]

    def for_each_argument(self, prefix: Any, count: int) -> tuple[Any, ...]:
        each = tuple(prefix) if isinstance(prefix, tuple | list) else (prefix,) * count
        if len(each) != count:
            raise _core.Error(
                f"{self.name}: in_{self.unit} has {len(each)} entries, but there are {count} positional arguments"
            )
        return each

    def call(self, fun: Callable[..., Any], arguments: tuple[Any, ...], inputs: tuple[Any, ...], outputs: Any) -> Any:
        """The last of the arguments holds the keywords."""
        in_leaves, in_prefix = tree.flatten(inputs, _is_none)
        out_leaves, out_prefix = tree.flatten(outputs, _is_none)
        parts = self._parts_under(in_prefix, arguments, "in")

        # What is not mapped need not be an array, and reaches the function as it is.
        kept = [leaf is None and not is_module(part) for leaf, part in zip(in_leaves, parts, strict=True)]

        def on_one(*slices: Any) -> Any:
            pairs = zip(kept, parts, in_prefix.flatten_up_to(slices), strict=True)
            *positional, named = in_prefix.unflatten(whole if is_kept else one for is_kept, whole, one in pairs)
            result = fun(*positional, **named)
            self._parts_under(out_prefix, result, "out")
            return result

        arrays = in_prefix.unflatten(None if is_kept else part for is_kept, part in zip(kept, parts, strict=True))
        prefixes = _as_lists(in_prefix, iter(in_leaves)), _as_lists(out_prefix, iter(out_leaves))
        return self.core(on_one, arrays, *prefixes, *self.options)

    def _parts_under(self, prefix: _core.PyTreeDef, whole: Any, side: str) -> list[Any]:
        try:
            return prefix.flatten_up_to(whole)
        except _core.Error as error:
            raise _core.Error(f"{self.name}: {side}_{self.unit} is not a prefix of its tree: {error}") from None
