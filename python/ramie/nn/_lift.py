"""The one mechanism that makes a transform of functions one of modules."""

import enum
import functools
import types
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from ramie import _core
from ramie._captures import guard_of
from ramie._jit import Names, Positions, chosen_parameters
from ramie.nn._module import Module
from ramie.tree_util import Partial

Function: TypeAlias = Callable[..., Any]
Transform: TypeAlias = Callable[[Function], Function]
Statics: TypeAlias = frozenset[int | str]


class _Static(Module):
    """An argument that passes through a transform as a module's field does."""

    value: Any


def with_statics(args: tuple[Any, ...], kwargs: dict[str, Any], statics: Statics) -> tuple[Any, dict[str, Any]]:
    def mark(x: Any, *names: int | str) -> Any:
        is_never_traced = isinstance(x, (bool, str, enum.Enum)) or (
            callable(x) and not isinstance(x, (Module, Partial))
        )
        return _Static(x) if is_never_traced or not statics.isdisjoint(names) else x

    return [mark(x, i, i - len(args)) for i, x in enumerate(args)], {name: mark(x, name) for name, x in kwargs.items()}


def replay_of(f: Function, unlift: Function = lambda module: module) -> Function:
    """A function of the same arguments that runs the cached trace of `f`, and gives (result, changes)."""

    def unmarked(x: Any) -> Any:
        return x.value if isinstance(x, _Static) else x

    @functools.wraps(f, updated=())
    def replay(*args: Any, **kwargs: Any) -> Any:
        guard = guard_of(f, "lift")

        def run(*own: Any) -> Any:
            return guard.trace(f, *map(unmarked, own[:-1]), **{name: unmarked(x) for name, x in own[-1].items()}), own

        return guard.traces.replay(run, (*map(unlift, args[:1]), *args[1:], kwargs))

    return replay


def deliver(outcome: Any, arguments: tuple[Any, ...]) -> Any:
    """Writes a call's changes into its arguments, and gives its result."""
    if not isinstance(outcome, (tuple, list)) or len(outcome) != 2 or not isinstance(outcome[1], (tuple, list)):
        raise _core.Error("a lifted transform must give the pair (result, changes), as the function that it gets does")
    result, changes = outcome
    if any(change is not None for change in changes):
        _core.write_back(changes, _core.variables_in(arguments), arguments)
    return result


def _lift_function(transform: Transform, replay: Function, statics: Statics) -> Function:
    transformed = transform(replay)

    @functools.wraps(replay, updated=())
    def lifted(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = with_statics(args, kwargs, statics)
        return deliver(transformed(*args, **kwargs), (*args, kwargs))

    return lifted


def _seen_as(cls: type, module: Any) -> Any:
    """An instance of another class, with the very same fields."""
    view: Any = object.__new__(cls)
    object.__setattr__(view, "__dict__", vars(module))
    return view


@functools.lru_cache(maxsize=1024)
def _lift_class(transform: Transform, base: Any, statics: Statics) -> type:
    """It is cached, so that parents built alike have equal fingerprints."""

    def unlift(module: Any) -> Any:
        return _seen_as(base, module) if type(module) is lifted else module

    members = {"__call__": _lift_function(transform, replay_of(base.__call__, unlift), statics)}
    if make := getattr(transform, "make", None):
        members["__init__"] = lambda self, *args, **kwargs: vars(self).update(vars(make(base, args, kwargs)))
    names = {"__module__": base.__module__, "__qualname__": base.__qualname__, "__doc__": base.__doc__}
    lifted: type = type(base)(base.__name__, (base,), members | names)
    return lifted


def lift(transform: Transform) -> Function:
    """Makes a transform of functions one of modules, which applies to an instance, a class, a method or a function.

    `transform` gets a function that takes the module and the other arguments, changes none of them, and gives
    `(result, changes)`. It must make one that gives such a pair too. The method is traced once for each fingerprint.

    What it returns also takes `static_argnums`, which counts the module as 0, and `static_argnames`. Bools, strings and
    functions are always static.
    """

    def apply(target: Any = None, *, static_argnums: Positions = None, static_argnames: Names = None) -> Any:
        again = functools.partial(apply, static_argnums=static_argnums, static_argnames=static_argnames)
        if target is None:
            return again
        if isinstance(target, types.MethodType):
            return types.MethodType(again(target.__func__), target.__self__)
        cls = type(target) if isinstance(target, Module) else target
        is_class = isinstance(cls, type) and issubclass(cls, Module)
        if not (any("__call__" in vars(each) for each in cls.__mro__) if is_class else callable(target)):
            raise _core.Error(f"only a module with __call__, its class or a function can be lifted, not {target!r:.80}")
        statics = chosen_parameters(cls.__call__ if is_class else target, "static", static_argnums, static_argnames)
        if not is_class:
            return _lift_function(transform, replay_of(target), statics)
        if 0 in statics:
            raise _core.Error("static_argnums counts the module as 0, so the first argument of the call is 1")
        lifted = _lift_class(transform, cast(Any, cls), statics)
        return lifted if target is cls else _seen_as(lifted, target)

    return apply
