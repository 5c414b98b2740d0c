"""Trees: leaves nested in tuples, lists, dicts, None, named tuples and registered classes."""

import builtins
import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from ramie import _core
from ramie._core import PyTreeDef
from ramie._key_paths import KeyPath, leaf_paths

__all__ = [
    "all", "broadcast", "flatten", "flatten_with_path", "leaves", "leaves_with_path", "map", "map_with_path", "reduce",
    "structure", "transpose", "unflatten",
]  # fmt: skip

IsLeaf: TypeAlias = Callable[[Any], bool] | None

_NOTHING = object()


def flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], PyTreeDef]:
    """The leaves in order, and the structure that holds them. A dict's keys are sorted."""
    return _core.flatten(tree, is_leaf)


def unflatten(treedef: PyTreeDef, leaves: Iterable[Any]) -> Any:
    """The inverse of `flatten`."""
    return treedef.unflatten(leaves)


def leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    """The leaves, in order."""
    return flatten(tree, is_leaf)[0]


def structure(tree: Any, is_leaf: IsLeaf = None) -> PyTreeDef:
    """The tree without its leaves."""
    return flatten(tree, is_leaf)[1]


def map(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: IsLeaf = None) -> Any:
    """The tree in which each leaf is `f(leaf, what stands in its place in each of the rest)`.

    Where one of the rest has an empty variable, as a module's gradient does, the leaf stays as it is.
    """
    return _map(lambda _, *each: f(*each), *flatten(tree, is_leaf), rest)


def _map(f: Callable[..., Any], found: list[Any], treedef: PyTreeDef, rest: tuple[Any, ...]) -> Any:
    rows = zip(found, *(treedef._flatten_up_to(other, _NOTHING) for other in rest), strict=True)
    return treedef.unflatten([row[0] if any(x is _NOTHING for x in row) else f(i, *row) for i, row in enumerate(rows)])


def flatten_with_path(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[tuple[KeyPath, Any]], PyTreeDef]:
    """As `flatten`, with each leaf's path before it."""
    found, treedef = flatten(tree, is_leaf)
    return list(zip(leaf_paths(treedef), found, strict=True)), treedef


def leaves_with_path(tree: Any, is_leaf: IsLeaf = None) -> list[tuple[KeyPath, Any]]:
    """As `leaves`, with each one's path before it."""
    return flatten_with_path(tree, is_leaf)[0]


def map_with_path(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: IsLeaf = None) -> Any:
    """As `map`, with the leaf's path as the first argument of `f`."""
    found, treedef = flatten(tree, is_leaf)
    paths = list(leaf_paths(treedef))
    return _map(lambda i, *each: f(paths[i], *each), found, treedef, rest)


def reduce(function: Callable[[Any, Any], Any], tree: Any, initializer: Any = _NOTHING, is_leaf: IsLeaf = None) -> Any:
    """`functools.reduce` over the leaves."""
    found = leaves(tree, is_leaf)
    return functools.reduce(function, found if initializer is _NOTHING else [initializer, *found])


def all(tree: Any, *, is_leaf: IsLeaf = None) -> bool:
    """Whether every leaf is true."""
    return builtins.all(leaves(tree, is_leaf))


def transpose(outer_treedef: PyTreeDef, inner_treedef: PyTreeDef | None, pytree_to_transpose: Any) -> Any:
    """Turns an outer tree of inner trees into an inner tree of outer ones."""
    subtrees = outer_treedef.flatten_up_to(pytree_to_transpose)
    inner = inner_treedef or structure(subtrees[0])
    columns = zip(*builtins.map(inner.flatten_up_to, subtrees), strict=True)
    return inner.unflatten(builtins.map(outer_treedef.unflatten, columns))


def broadcast(prefix_tree: Any, full_tree: Any, is_leaf: IsLeaf = None) -> Any:
    """The full tree, with each leaf replaced by that of the prefix above it."""
    return map(lambda x, part: map(lambda _: x, part), prefix_tree, full_tree, is_leaf=is_leaf)


def _refuse_leaf(tree: Any, leaf: Any) -> None:
    path = next("".join(str(key) for key in keys) for keys, each in leaves_with_path(tree) if each is leaf)
    raise TypeError(
        f"expected an array or a number{path and ' at ' + path}, not {leaf!r:.80} of type {type(leaf).__name__}"
    )
