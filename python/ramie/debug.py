"""Effects that work on traced values too."""

import builtins
from typing import Any

import numpy as np

from ramie import _core, tree

__all__ = ["print"]


def print(fmt: str, *args: Any, ordered: bool = False, **kwargs: Any) -> None:
    """Prints `fmt.format(*args, **kwargs)` when the program runs. Prints are always in order."""
    leaves, structure = tree.flatten((args, kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, _core.Array | _core.Buffer | np.ndarray)]
    arrays = [leaves[i] for i in places]
    for i in places:
        leaves[i] = None  # The printer lives as long as the compiled program.

    def write(values: list[np.ndarray[Any, Any]]) -> None:
        known = dict(zip(places, values, strict=True))
        positional, named = structure.unflatten(known.get(i, leaf) for i, leaf in enumerate(leaves))
        builtins.print(fmt.format(*positional, **named))

    _core.print_with(write, arrays)
