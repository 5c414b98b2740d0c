"""The paths of a tree's leaves."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from ramie._core import PyTreeDef

KeyPath: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True)
class SequenceKey:
    """A position in a tuple or a list."""

    idx: int

    def __str__(self) -> str:
        return f"[{self.idx}]"


@dataclass(frozen=True)
class DictKey:
    """A key of a dict."""

    key: Hashable

    def __str__(self) -> str:
        return f"[{self.key!r}]"


@dataclass(frozen=True)
class GetAttrKey:
    """A field of a named tuple or a dataclass."""

    name: str

    def __str__(self) -> str:
        return f".{self.name}"


def leaf_paths(treedef: PyTreeDef, prefix: KeyPath = ()) -> Iterator[KeyPath]:
    if treedef.num_nodes == treedef.num_leaves:
        yield prefix
    kind, names, _ = treedef._description or (tuple, None, None)
    for i, child in enumerate(treedef.children()):
        key = SequenceKey(i) if names is None else DictKey(names[i]) if issubclass(kind, dict) else GetAttrKey(names[i])
        yield from leaf_paths(child, prefix if treedef._is_variable else (*prefix, key))


def keystr(keys: KeyPath, *, simple: bool = False, separator: str = "") -> str:
    """A path as text, such as `['blocks'][0].weight`."""
    return separator.join(str(*vars(key).values()) if simple else str(key) for key in keys)
