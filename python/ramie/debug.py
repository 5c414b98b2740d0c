"""Effects that work on traced values too."""

import builtins
from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core, tree
from ramie._callback import io_callback

__all__ = ["callback", "check", "print"]


def _later(f: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Callable[[list[Any]], None], list[Any]]:
    """The arrays among the arguments, and a function that calls `f` with values in their places."""
    leaves, structure = tree.flatten((args, kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, _core.Array | _core.Buffer | np.ndarray)]
    arrays = [leaves[i] for i in places]
    for i in places:
        leaves[i] = None  # The function lives as long as the compiled program.

    def call(values: list[Any]) -> None:
        known = dict(zip(places, values, strict=True))
        positional, named = structure.unflatten(known.get(i, leaf) for i, leaf in enumerate(leaves))
        f(*positional, **named)

    return call, arrays


def print(fmt: str, *args: Any, ordered: bool = False, **kwargs: Any) -> None:
    """Prints `fmt.format(*args, **kwargs)` when the program runs. Prints are always in order."""
    _core.print_with(*_later(lambda *a, **k: builtins.print(fmt.format(*a, **k)), args, kwargs))


def callback(callback: Callable[..., Any], *args: Any, ordered: bool = False, **kwargs: Any) -> None:
    """Calls a function with NumPy's arrays when the program runs, once and in order."""
    call, arrays = _later(callback, args, kwargs)
    io_callback(call, None, arrays)


def check(condition: Any, message: str) -> None:
    """Fails the call with that message unless all of the condition holds."""
    _core.check(condition, message.replace("{", "{{").replace("}", "}}"))
