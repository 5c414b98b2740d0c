"""Checks of arguments that several modules share."""

from collections.abc import Mapping
from typing import TypeVar

from ramie._core import Error, OutOfRange

T = TypeVar("T")

_MODES = {
    "clip": OutOfRange.clamp,
    "promise_in_bounds": OutOfRange.clamp,
    "fill": OutOfRange.fill,
    "drop": OutOfRange.fill,
    "raise": OutOfRange.error,
}


def choose(name: str, value: object, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise Error(f"{name}={value!r} is not supported; the choices are {', '.join(choices)}")
    return choices[value]


def refuse(**given: object) -> None:
    """Refuses arguments that are there only to keep JAX's order, unless they are None or False."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise Error(f"{name}={value!r:.80} is not supported")


def out_of_range(mode: str | None, default: str) -> OutOfRange:
    return choose("mode", mode or default, _MODES)


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Error(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def is_module(argument: object) -> bool:
    """A transform that hands other arguments on untouched still takes a module apart, since the call may change it."""
    return hasattr(type(argument), "_is_module")
