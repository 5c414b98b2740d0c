"""Registers classes as trees. Also the functions of `ramie.tree` under their longer names."""

import dataclasses
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ramie import _core, tree
from ramie._core import PyTreeDef
from ramie._key_paths import DictKey, GetAttrKey, SequenceKey, keystr

__all__ = [
    "DictKey", "GetAttrKey", "Partial", "PyTreeDef", "SequenceKey", "keystr", "register_dataclass",
    "register_pytree_node", "register_pytree_node_class", "register_pytree_with_keys", "register_static", "tree_all",
    "tree_flatten", "tree_flatten_with_path", "tree_leaves", "tree_leaves_with_path", "tree_map", "tree_map_with_path",
    "tree_reduce", "tree_structure", "tree_transpose", "tree_unflatten",
]  # fmt: skip

Class = TypeVar("Class", bound=type[Any])

tree_all = tree.all
tree_flatten = tree.flatten
tree_flatten_with_path = tree.flatten_with_path
tree_leaves = tree.leaves
tree_leaves_with_path = tree.leaves_with_path
tree_map = tree.map
tree_map_with_path = tree.map_with_path
tree_reduce = tree.reduce
tree_structure = tree.structure
tree_transpose = tree.transpose
tree_unflatten = tree.unflatten


def _register(cls: type, take_apart: Callable[[Any], Any], put_together: Callable[[Any, Any, Any], Any]) -> None:
    """The parts are the children, their names or None, and whatever else is static."""
    if cls in _core.registry or cls in (tuple, list, dict):
        raise _core.Error(f"{cls.__name__} is already registered as a tree")
    _core.registry[cls] = (take_apart, put_together)


def register_pytree_node(
    nodetype: type,
    flatten_func: Callable[[Any], tuple[Iterable[Any], Any]],
    unflatten_func: Callable[[Any, Any], Any],
) -> None:
    """Makes a class a tree. `flatten_func` gives (children, static data), and `unflatten_func` takes them reversed."""

    def take_apart(node: Any) -> tuple[Iterable[Any], None, Any]:
        children, static = flatten_func(node)
        return children, None, static

    _register(nodetype, take_apart, lambda children, _, static: unflatten_func(static, children))


def register_pytree_with_keys(
    nodetype: type,
    flatten_with_keys: Callable[[Any], tuple[Iterable[tuple[Any, Any]], Any]],
    unflatten_func: Callable[[Any, Any], Any],
    flatten_func: Any = None,
) -> None:
    """The same, where each child comes with the key that names it in paths."""

    def take_apart(node: Any) -> tuple[Iterable[Any], tuple[str, ...], Any]:
        pairs, static = flatten_with_keys(node)
        keys, children = [*zip(*pairs, strict=True)] or ((), ())
        return children, tuple(str(key).strip(".[]'") for key in keys), static

    _register(nodetype, take_apart, lambda children, _, static: unflatten_func(static, children))


def register_pytree_node_class(cls: Class) -> Class:
    """The same, for a class with the method `tree_flatten` and the class method `tree_unflatten`."""
    register_pytree_node(cls, cls.tree_flatten, cls.tree_unflatten)
    return cls


def register_static(cls: Class) -> Class:
    """Makes a class a tree with no leaves, so that it passes through transforms as a static value."""
    register_pytree_node(cls, lambda node: ((), node), lambda node, _: node)
    return cls


def register_dataclass(
    nodetype: Class, data_fields: Sequence[str] | None = None, meta_fields: Sequence[str] | None = None
) -> Class:
    """Makes a dataclass a tree. By default the static fields are those with `metadata={"static": True}`."""
    fields = [field for field in dataclasses.fields(nodetype) if field.init]
    meta = tuple(meta_fields if meta_fields is not None else (f.name for f in fields if f.metadata.get("static")))
    data = tuple(data_fields if data_fields is not None else (f.name for f in fields if f.name not in meta))
    if sorted(data + meta) != sorted(field.name for field in fields):
        raise _core.Error(f"data_fields and meta_fields must name each field of {nodetype.__name__} once")
    _register(
        nodetype,
        lambda node: ([getattr(node, name) for name in data], data, tuple(getattr(node, name) for name in meta)),
        lambda children, _, static: nodetype(**dict(zip(data + meta, children + static, strict=True))),
    )
    return nodetype


class Partial(functools.partial[Any]):
    """A `functools.partial` that is a tree, whose leaves are those of its arguments."""


register_pytree_node(
    Partial, lambda p: ((p.args, p.keywords), p.func), lambda f, bound: Partial(f, *bound[0], **bound[1])
)
_register(
    OrderedDict,
    lambda node: (node.values(), tuple(node), None),
    lambda children, keys, _: OrderedDict(zip(keys, children, strict=True)),
)
_register(
    defaultdict,
    lambda node: ([node[key] for key in sorted(node)], tuple(sorted(node)), node.default_factory),
    lambda children, keys, factory: defaultdict(factory, zip(keys, children, strict=True)),
)
