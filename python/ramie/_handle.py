"""A function compiled for fixed types, which works on the caller's own memory."""

import copy
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ramie import _core, tree


def _memory_of(array: Any) -> tuple[Any, Any]:
    # As plain words, since not every dtype can cross to C++.
    return array.view(f"u{array.itemsize}"), array.dtype


@dataclass(frozen=True)
class Handle:
    """What `jit(f).compile` gives. It takes one call at a time; `copy.copy` gives another thread its own."""

    _compiled: _core.Compiled
    _arguments: Any
    _result: Any

    @cached_property
    def _flat_result(self) -> tuple[list[Any], _core.PyTreeDef]:
        return tree.flatten(self._result)

    @cached_property
    def _structures(self) -> tuple[_core.PyTreeDef, _core.PyTreeDef]:
        return tree.structure(self._arguments), tree.structure(self._result)

    def __call__(self, *args: Any, out: Any = None) -> Any:
        """Takes NumPy arrays or numbers, without the static arguments, and gives NumPy arrays: `out`, if it is given.

        An array of `out` may also be an argument.
        """
        if out is None:
            likes, result = self._flat_result
            out = result.unflatten([np.empty(like.shape, like.dtype) for like in likes])
        (given, arguments), (wanted, result) = tree.flatten(args), tree.flatten(out)
        if (arguments, result) == self._structures and self._compiled.run_if_exact(given, wanted):
            return out
        inputs = tree.map(self._input, self._arguments, args)
        outputs = tree.map(self._output, self._result, out)
        self._compiled.run([*map(_memory_of, tree.leaves(inputs))], [*map(_memory_of, tree.leaves(outputs))])
        return out

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its machine code, plan and constants to one file, which `load_exported` reads."""
        self._compiled.save(os.fspath(path))

    def __copy__(self) -> "Handle":
        return replace(self, _compiled=copy.copy(self._compiled))

    @staticmethod
    def _input(like: Any, given: Any) -> Any:
        dtype = np.result_type(like.dtype, given) if type(given) in (bool, int, float) else None
        array = np.asarray(given, dtype, order="C")
        if array.shape != like.shape:
            raise _core.Error(f"an argument must have the shape {like.shape}, not {array.shape}")
        if array.dtype == bool:
            return np.asarray(array.view(np.uint8) != 0)  # NumPy takes any byte but 0 for true, and kernels only 1.
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    @staticmethod
    def _output(like: Any, given: Any) -> Any:
        if not (isinstance(given, np.ndarray) and given.flags.carray and given.shape == like.shape):
            raise _core.Error(
                f"out needs a writable and contiguous NumPy array of shape {like.shape}, not {given!r:.80}"
            )
        if not given.dtype.isnative:
            raise _core.Error("out must have this machine's byte order")
        return given
