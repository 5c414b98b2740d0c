"""What can be done to any module, or to any tree of modules."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from ramie import _core, tree
from ramie._core import Array
from ramie._jit import with_placeholders
from ramie.nn._filters import FilterLike, as_filter, everything
from ramie.nn._module import Mode, Module, named_variables
from ramie.nn._variables import State, StreamPart
from ramie.typing import ArrayLike

M = TypeVar("M")
R = TypeVar("R")

_EVERYTHING = everything()


def modules(module: Any) -> Iterator[Module]:
    """Each module in the tree, before those that it holds."""
    found: list[Module] = []

    def note(part: Any) -> bool:
        if isinstance(part, Module):
            found.append(part)
        return False

    tree.flatten(module, note)
    return iter(found)


def _set_mode(module: M, mode: Mode) -> M:
    for each in modules(module):
        for name in {name for at in (each, *type(each).__mro__) for name, x in vars(at).items() if type(x) is Mode}:
            setattr(each, name, mode)
    return module


def train(module: M) -> M:
    """Sets every `Mode` in the module to `train`, in place, and returns the module."""
    return _set_mode(module, Mode.train)


def eval(module: M) -> M:
    """Sets every `Mode` in the module to `eval`, in place, and returns the module."""
    return _set_mode(module, Mode.eval)


def arrays(module: Any, filter: FilterLike = _EVERYTHING) -> dict[str, Array]:
    """The chosen arrays by their paths."""
    return cast(dict[str, Array], _core.chosen_arrays(module, as_filter(filter)))


def _set_frozen(module: M, filter: FilterLike, frozen: bool) -> M:
    chosen = _core.choose_variables(tree.structure(module), as_filter(filter), frozen)
    for (path, variable), is_chosen in zip(named_variables(module), chosen, strict=True):
        if is_chosen:
            variable._label = variable._label.with_frozen(frozen, path)
    return module


def freeze(module: M, filter: FilterLike) -> M:
    """Makes the chosen variables read-only, in place: writing one is an error, and a `Param` has no gradient."""
    return _set_frozen(module, filter, True)


def unfreeze(module: M, filter: FilterLike = _EVERYTHING) -> M:
    """The reverse of `freeze`."""
    return _set_frozen(module, filter, False)


def split(module: M, filter: FilterLike) -> tuple[M, M]:
    """Two copies: one in which all but the chosen variables are empty, and the reverse. Both keep the bare arrays."""
    return _core.chosen_part(module, as_filter(filter)), _core.chosen_part(module, ~as_filter(filter))


def merge(first: M, *rest: M) -> M:
    """A copy of `first`, with its empty variables filled from the rest."""
    return functools.reduce(_core.merge, rest or [first], first)


def stack(each: Iterable[M], once: FilterLike = None) -> M:
    """One module whose arrays are those of all, along a new first axis. What `once` chooses is the first's alone."""
    return cast(M, _core.stack_modules(list(each), as_filter(once)))


def reseed(module: M, seed: ArrayLike) -> M:
    """Starts each stream anew, in place, with a key that follows from the seed and its path."""
    for old, new in zip(_core.variables_in(module), _core.variables_in(_core.reseeded(module, seed)), strict=True):
        if isinstance(old, StreamPart):
            old._value = new.value
    return module


def sow(intermediate: State, value: ArrayLike) -> None:
    """Under `collect`, adds a value to an `intermediate()`. Otherwise it does nothing."""
    if (sown := _core.with_sown(intermediate._label, intermediate.value, value)) is not None:
        intermediate.value = sown


def collect(module: Any, call: Callable[[], R]) -> tuple[R, dict[str, Array]]:
    """What `call()` returns, and what the module sows meanwhile, by path, with a first axis for the times."""
    asked = {path: variable for path, variable in named_variables(module) if variable.collection == "intermediates"}
    before = [(variable, variable._label, variable._value, variable._made) for variable in asked.values()]
    try:
        for path, variable in asked.items():
            variable._label = variable._label.with_collecting(True, path)
            variable._value, variable._made = None, _core.current_call()
        return call(), {path: variable.value for path, variable in asked.items() if variable.value is not None}
    finally:
        for variable, label, value, made in before:
            variable._label, variable._value, variable._made = label, value, made


def summary(module: Any) -> str:
    """A table of the arrays: path, collection, type and size, with totals."""
    return cast(str, _core.summary(with_placeholders(module)))
