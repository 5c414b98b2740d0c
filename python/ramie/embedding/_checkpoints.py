"""A checkpoint of a tree that has embedding tables is a folder. docs/embeddings.md has the format."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from ramie import _core, tree
from ramie._jit import with_placeholders
from ramie.io import Path, _checked, _exact

T = TypeVar("T")


def save(folder: Path, arrays: Any, metadata: Mapping[str, str] | None = None) -> None:
    """Each process writes its own blocks, into a folder that all see. The change is atomic."""
    _core.save_with_tables(os.fspath(folder), tree.map(_exact, arrays), _checked(metadata))


def load(folder: Path, like: T, *, mapped: bool = False, grow: bool = False, partial: bool = False) -> T:
    """`like` with the folder's contents, under its own meshes and plans.

    `mapped` tables are read from the files as they are used, so they may be larger than memory. They are read-only, and
    keep the blocks that they were saved in. With `grow` a table may have more rows than it had, which are then zeros.
    With `partial` a collection may lack tables that it had, or have new ones, which are zeros too.
    """
    wanted = with_placeholders(tree.map(_exact, like))
    return cast(T, _core.load_with_tables(os.fspath(folder), wanted, mapped, grow, partial))


def load_arrays(folder: Path) -> dict[str, _core.Array]:
    """Its arrays that are not in tables, by path."""
    return _core.load_arrays_beside_tables(os.fspath(folder))


def load_metadata(folder: Path) -> dict[str, str]:
    """The text that was saved with it."""
    return _core.load_tables_metadata(os.fspath(folder))
