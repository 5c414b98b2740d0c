"""Functions as static libraries for C."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ramie import _core
from ramie._handle import Handle
from ramie._jit import Jitted, ShapeDtypeStruct, jit, with_placeholders


class Library:
    """Several functions, or several sizes of one, that share their weights and kernels. See `export`."""

    def __init__(
        self,
        name: str,
        directory: str | os.PathLike[str] = ".",
        *,
        target: str | None = None,
        threads: int = 1,
        embed_weights: bool = True,
    ) -> None:
        self._core = _core.Library(name, os.fspath(directory), target or "", threads, embed_weights)

    def add(self, name: str, f: Callable[..., Any], /, *args: Any) -> Self:
        """Traces `f` for arguments like these, which may be `ShapeDtypeStruct`s. Static ones are fixed."""
        if type(f).__module__.startswith("jaxlib"):
            from ramie.jax._convert import with_plain_trees

            f, args = with_plain_trees(f, args)
        (f if isinstance(f, Jitted) else jit(f))._export(self._core, name, *with_placeholders(args))
        return self

    def save(self) -> Path:
        """Writes the files, and gives the header's path."""
        return Path(self._core.save())


def export(
    f: Callable[..., Any],
    /,
    *args: Any,
    name: str | None = None,
    directory: str | os.PathLike[str] = ".",
    target: str | None = None,
    threads: int = 1,
    embed_weights: bool = True,
) -> Path:
    """Writes `NAME.h`, `libNAME.a` and `NAME.ramie` for arguments like these, and gives the header's path.

    `f` may be the result of `jax.jit`. The target is "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64" or "native". With
    `threads`, there is also a form that takes the caller's `parallel_for`. Without `embed_weights`, what `f` captured
    goes in `NAME.safetensors`.
    """
    name = name if name is not None else getattr(f, "__name__", "model")
    library = Library(name, directory, target=target, threads=threads, embed_weights=embed_weights)
    return library.add(name, f, *args).save()


def load_exported(path: str | os.PathLike[str]) -> Handle:
    """The function in a `.ramie` file, which takes the leaves of its arguments and gives one array or a tuple.

    The file holds machine code, so trust it as you would a shared library.
    """
    compiled = _core.load_exported(os.fspath(path))
    inputs, outputs = (tuple(ShapeDtypeStruct(x.shape, x.dtype) for x in each) for each in compiled.types())
    return Handle(compiled, inputs, outputs[0] if len(outputs) == 1 else outputs)
