"""Filters, and what may stand for one."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

from ramie import _core
from ramie._core import Filter, Role, collection, path
from ramie.nn._module import Rng
from ramie.nn._variables import Param, State

__all__ = ["Filter", "FilterLike", "as_filter", "collection", "everything", "path"]

FilterLike: TypeAlias = Filter | type[Param] | type[State] | type[Rng] | str | Sequence["FilterLike"] | None

_ROLES: dict[object, Role] = {Param: Role.param, State: Role.state, Rng: Role.rng}


def everything() -> Filter:
    """The filter that chooses every variable."""
    return ~Filter()


def as_filter(given: FilterLike) -> Filter:
    """A class stands for its role, a string for a collection, a list for any of its entries, and None for nothing."""
    if isinstance(given, Filter):
        return given
    if isinstance(given, str):
        return collection(given)
    if isinstance(given, list | tuple | None):
        return functools.reduce(Filter._or, map(as_filter, given)) if given else Filter()
    if isinstance(given, type) and given in _ROLES:
        return Filter(_ROLES[given])
    raise _core.Error(f"a filter is Param, State, Rng, a collection's name, nn.path(...) or a list, not {given!r:.80}")


for _name, _combine in {"or": Filter._or, "ror": Filter._or, "and": Filter._and, "rand": Filter._and}.items():
    setattr(Filter, f"__{_name}__", lambda self, other, combine=_combine: combine(self, as_filter(other)))
