"""What a function reads that is not among its arguments, and the traces that are good while none of it changes."""

import array
import contextlib
import contextvars
import dis
import functools
import gc
import operator
import random
import sys
import threading
import types
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ramie import _core
from ramie._holder import Holder

Function: TypeAlias = Callable[..., Any]
Place: TypeAlias = tuple[int, Hashable]

# Past these, tracing again is cheaper than looking for a change.
_MOST_VALUES, _MOST_BYTES = 20_000, 1 << 20

_NUMBERS_AND_TEXT = (int, float, complex, str, bytes, np.generic)
_CONSTANTS = (*_NUMBERS_AND_TEXT, types.NoneType, types.CodeType, np.dtype, np.ufunc, _core.Array, _core.Traces)
_LIBRARIES = sys.stdlib_module_names | {"ramie", "numpy", "ml_dtypes"}
_HIDDEN_STATE = (
    array.array,
    bytearray,
    memoryview,
    random.Random,
    np.random.Generator,
    np.random.RandomState,
    np.ma.MaskedArray,
)
_UNBOUND = object()


def closed_over(f: Any) -> Iterator[Any]:
    """What a callable holds, one level deep."""
    if isinstance(f, functools.partial):
        yield from (f.func, *f.args, *f.keywords.values())
    elif isinstance(f, types.MethodType):
        yield f.__self__
    elif isinstance(f, types.FunctionType):
        yield from (*(f.__defaults__ or ()), *(f.__kwdefaults__ or {}).values())
        for cell in f.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is not yet bound.
                yield cell.cell_contents
    elif not isinstance(f, type):
        yield from getattr(f, "__dict__", {}).values()


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> frozenset[str]:
    return frozenset(code.co_names).union(*(_names_in(x) for x in code.co_consts if isinstance(x, types.CodeType)))


@functools.lru_cache(maxsize=1024)
def _dotted_names_in(code: types.CodeType) -> tuple[list[str], ...]:
    """Each global that it reads, with the attributes that follow it, as in `np.random.rand`."""
    found: list[list[str]] = []
    goes_on = False
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            found.append([])
        goes_on = step.opname == "LOAD_GLOBAL" or (goes_on and step.opname in ("LOAD_ATTR", "LOAD_METHOD"))
        if goes_on:
            found[-1].append(step.argval)
    return (*found, *(each for x in code.co_consts if isinstance(x, types.CodeType) for each in _dotted_names_in(x)))


def _is_library(module: str | None) -> bool:
    """Whether it is Python's, NumPy's or Ramie's. Their classes and their functions' globals are constants."""
    return str(module).partition(".")[0] in _LIBRARIES


def _are_same(now: Sequence[Any], then: Sequence[Any]) -> bool:
    def is_same(a: Any, b: Any) -> bool:
        if type(a) is not type(b) or not isinstance(a, _NUMBERS_AND_TEXT):
            return a is b
        return a == b if isinstance(a, str | bytes | int) else repr(a) == repr(b)  # The zeros differ, and NaNs do not.

    return len(now) == len(then) and (all(map(operator.is_, now, then)) or all(map(is_same, now, then)))


def _changes_unseen(x: Any) -> bool:
    """Whether it has state that is not in Python's objects, as a generator or another library's tensor has."""
    return isinstance(x, _HIDDEN_STATE) or (hasattr(type(x), "__dlpack__") and not isinstance(x, np.ndarray))


def _is_bookkeeping(now: Sequence[Any], then: Sequence[Any]) -> bool:
    """Whether a change is that of a log, which grows, or of a count."""
    return len(now) > len(then) or (
        len(now) == len(then) == 1 and type(now[0]) is type(then[0]) is int and now[0] == then[0] + 1
    )


def _static_parts(x: Any) -> Iterator[Any]:
    """The classes, functions and other objects among the arguments of a trace."""
    if isinstance(x, dict | list | tuple) or getattr(type(x), "_is_module", False):
        yield type(x)
        for part in x if isinstance(x, list | tuple) else (x if isinstance(x, dict) else vars(x)).values():
            yield from _static_parts(part)
    elif not isinstance(x, Holder):
        yield x


class Guard:
    """The traces of a function, and every place that it can read: globals, cells and what they hold."""

    def __init__(self) -> None:
        self.traces = _core.Traces()
        self._watches: dict[Place, tuple[Callable[[], Sequence[Any]], Sequence[Any]]] = {}
        self._written: set[Place] = set()
        self._values = self._bytes = 0
        self._is_stale = False
        self._threads_inside: list[int] = []

    def holds(self) -> bool:
        """Whether every place still holds what it did. Once that fails it fails for good."""
        if threading.get_ident() not in self._threads_inside:
            self._is_stale = self._is_stale or next(self._changed(), None) is not None
        return not self._is_stale

    def trace(self, f: Function, /, *args: Any, **kwargs: Any) -> Any:
        """Calls `f`. What the call itself changes is watched as it leaves it, except for a log or a count of calls."""
        if not self.holds():
            return f(*args, **kwargs)
        roots = [f, *_static_parts((args, kwargs))]
        self._explore(roots)
        self._threads_inside.append(threading.get_ident())
        try:
            result = f(*args, **kwargs)
        finally:
            self._threads_inside.remove(threading.get_ident())
        if written := list(self._changed()):
            for place, now, then in written:
                self._watches.pop(place, None)
                if _is_bookkeeping(now, then):
                    self._written.add(place)
            self._explore(roots)
        return result

    def _changed(self) -> Iterator[tuple[Place, Sequence[Any], Sequence[Any]]]:
        for place, (read, then) in list(self._watches.items()):
            if not _are_same(now := read(), then):
                yield place, now, then

    def _explore(self, roots: list[Any]) -> None:
        pending, seen = list(roots), dict[int, Any]()
        modules: list[types.ModuleType] = []
        names: set[str] = set()

        def is_new(x: Any) -> bool:
            return id(x) not in seen and not isinstance(x, (*_CONSTANTS, Guard))

        while pending and not self._is_stale:
            x = pending.pop()
            if is_new(x):
                seen[id(x)] = x
                if isinstance(x, types.ModuleType):
                    modules += [] if _is_library(x.__name__) else [x]
                else:
                    pending += self._parts(x, names)
                self._is_stale |= self._values > _MOST_VALUES
            if not pending:
                pending = [part for module in modules for part in self._attributes(module, names) if is_new(part)]
        if self._is_stale:
            self._watches.clear()

    def _watch(self, holder: Any, key: Hashable, read: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        place = (id(holder), key)
        if place in self._written:
            return ()
        now = read()
        if place not in self._watches:
            self._watches[place] = (read, now)
            self._values += len(now)
        return now

    def _entry(self, holder: Any, entries: Any, key: Hashable) -> Sequence[Any]:
        return self._watch(holder, key, lambda: (entries.get(key, _UNBOUND),))

    def _entries(self, holder: Any, entries: Any) -> Iterator[Any]:
        if len(entries) > _MOST_VALUES:
            self._is_stale = True
            return
        yield from self._watch(holder, _UNBOUND, lambda: tuple(entries))
        for key in list(entries):
            yield from self._entry(holder, entries, key)

    def _attributes(self, module: types.ModuleType, names: set[str]) -> Iterator[Any]:
        """Those that any of the functions names, or all if one looks attributes up."""
        entries = vars(module)
        takes_all = not names.isdisjoint(["getattr", "vars", "__dict__"])
        for name in [name for name in entries if not name.startswith("__")] if takes_all else names & entries.keys():
            yield from self._entry(entries, entries, name)

    def _parts(self, x: Any, names: set[str]) -> Iterator[Any]:
        """Watches `x`, and gives what it refers to. `names` gathers those that functions use."""
        if isinstance(x, types.FunctionType):
            yield from self._parts_of_function(x, names)
        elif isinstance(x, type):
            if not _is_library(x.__module__):
                yield from (*x.__bases__, *self._entries(x, vars(x)))
        elif _changes_unseen(x) or (isinstance(x, list | tuple | set) and len(x) > _MOST_VALUES):
            self._is_stale = True
        elif isinstance(x, contextvars.ContextVar):
            yield from self._watch(x, None, lambda: (x.get(_UNBOUND),))
        elif isinstance(x, weakref.ref):
            yield from self._watch(x, None, lambda: (x(),))
        elif type(x) is dict:
            yield from self._entries(x, x)
        elif isinstance(x, np.ndarray) and not x.dtype.hasobject:
            self._bytes += 0 if (id(x), None) in self._watches else x.nbytes
            self._is_stale |= self._bytes > _MOST_BYTES
            if not self._is_stale:
                self._watch(x, None, lambda: (x.tobytes(), x.dtype.str, *x.shape))
        else:
            with contextlib.suppress(AttributeError):
                object.__getattribute__(x, "__dict__")  # Python makes an object's dict when it is first asked for.
            yield from self._watch(x, None, lambda: gc.get_referents(x))

    def _parts_of_function(self, f: types.FunctionType, names: set[str]) -> Iterator[Any]:
        weak = weakref.ref(f)  # A function's guard must not keep it alive.
        members = ("__code__", "__defaults__", "__kwdefaults__", "__dict__")
        yield from self._watch(f, None, lambda: [getattr(weak(), name, None) for name in members])
        yield from f.__closure__ or ()
        if _is_library(f.__globals__.get("__name__")):
            return
        names |= _names_in(f.__code__)
        self._is_stale |= not names.isdisjoint(["globals", "getenv", "open"])
        for name in _names_in(f.__code__):
            if name in f.__globals__:
                yield from self._entry(f.__globals__, f.__globals__, name)
            elif name in sys.modules:  # It may be imported by the function itself.
                yield sys.modules[name]
        for first, *rest in _dotted_names_in(f.__code__):
            x = f.__globals__.get(first)
            while rest and isinstance(x, types.ModuleType) and not x.__name__.startswith("ramie"):
                (x,) = self._entry(vars(x), vars(x), rest.pop(0)) or (None,)
            yield x


_guards: weakref.WeakKeyDictionary[Function, dict[Hashable, Guard]] = weakref.WeakKeyDictionary()


def guard_of(f: Function, use: Hashable) -> Guard:
    """The traces of `f` for some use, or none yet if what it reads has changed. They last as long as `f` does."""
    try:
        guards = _guards.setdefault(f, {})
    except TypeError:  # It has no hash, or no weak references.
        return Guard()
    if use not in guards or not guards[use].holds():
        guards[use] = Guard()
    return guards[use]
