"""Checks of arguments that several modules share."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

from ramie import _core
from ramie._core import Array, Error, OutOfRange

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


def out_of_range(mode: Any, default: str) -> OutOfRange:
    """From a name, or from a `lax.GatherScatterMode`."""
    return choose("mode", getattr(mode, "value", mode) or default, _MODES)


def without_wrapping(index: Any) -> Array:
    """An index array whose negative entries are out of range, rather than counted from the end."""
    x = _core.to_array(index)
    return _core.where(x < 0, -(2**62), _core.astype(x, "int64")) if x.dtype.kind == "i" else x


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Error(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def is_module(argument: object) -> bool:
    """A transform that hands other arguments on untouched still takes a module apart, since the call may change it."""
    return hasattr(type(argument), "_is_module")


def one_axis_name(name: Hashable) -> str:
    """As the core knows it, where no name is an empty one."""
    return name if isinstance(name, str) else "" if name is None else repr(name)


def axis_names(names: Any) -> tuple[str, ...]:
    """From None, a name, or a sequence of them."""
    return tuple(map(one_axis_name, names if isinstance(names, tuple | list) else () if names is None else (names,)))
