"""Checkpoints, which are safetensors files with an array for each path, and NumPy's .npy and .npz files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from ramie import _core, _dtypes, tree
from ramie._core import Array, FileError
from ramie._jit import with_placeholders
from ramie.typing import ArrayLike

__all__ = ["FileError", "load", "load_arrays", "load_metadata", "load_npy", "load_npz", "save", "save_npy"]

T = TypeVar("T")
Path: TypeAlias = str | os.PathLike[str]


def _exact(x: Any) -> Any:
    """NumPy's 64-bit data keeps its dtype here."""
    return _dtypes.from_numpy(np.asanyarray(x), x.dtype) if isinstance(x, np.ndarray | np.generic) else x


def _checked(metadata: Mapping[str, str] | None) -> dict[str, str]:
    if not all(isinstance(text, str) for pair in (metadata or {}).items() for text in pair):
        raise _core.Error("the keys and values of the metadata must be strings")
    return dict(metadata or {})


def save(file: Path, arrays: Any, metadata: Mapping[str, str] | None = None) -> None:
    """Saves a tree, atomically and durably: whatever stops the save, the file is the old one or the new."""
    _core.save(os.fspath(file), tree.map(_exact, arrays), _checked(metadata))


def load(file: Path, like: T) -> T:
    """A copy of `like`, which may come from `eval_shape`, with the file's arrays. Their paths and types must match."""
    return cast(T, _core.load(os.fspath(file), with_placeholders(tree.map(_exact, like))))


def load_arrays(file: Path, names: Iterable[str] | None = None) -> dict[str, Array]:
    """All the arrays, or those named, of any safetensors file or of the shards that an index.json lists."""
    if isinstance(names, str):
        raise _core.Error(f"names must be a list of names, such as [{names!r}]")
    path = os.fspath(file)
    return _core.load_arrays(path) if names is None else _core.load_named(path, list(names))


def load_metadata(file: Path) -> dict[str, str]:
    """The text that was saved with them."""
    return _core.load_metadata(os.fspath(file))


def save_npy(file: Path, x: ArrayLike) -> None:
    """Saves one array in NumPy's format, which has no bfloat16."""
    _core.save_npy(os.fspath(file), _exact(x))


def load_npy(file: Path) -> Array:
    """The array of a .npy file, in the dtype that it has there."""
    return _core.load_npy(os.fspath(file))


def load_npz(file: Path) -> dict[str, Array]:
    """The arrays of a .npz file, compressed or not, by name."""
    return _core.load_npz(os.fspath(file))
