"""Rematerialisation and placement."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from ramie import _core, tree
from ramie._jit import reusing_traces, with_placeholders
from ramie.checkpoint_policies import PolicyLike, as_policy

Function: TypeAlias = Callable[..., Any]


def _through(transform: Function, setting: object, fun: Function, static_argnums: tuple[int, ...] = ()) -> Function:
    """`fun`, called through a transform of the core with all but its static arguments traced."""
    if not callable(fun):
        raise _core.Error(f"{transform.__name__} needs a function, not {fun!r:.80}")

    @functools.wraps(fun, updated=())
    def transformed(*args: Any, **kwargs: Any) -> Any:
        if any(not -len(args) <= i < len(args) for i in static_argnums):
            raise _core.Error(f"static_argnums is {static_argnums}, but the call has {len(args)} positional arguments")
        static = {i % len(args) for i in static_argnums}
        body = fun if static else reusing_traces(fun)

        def on_tracers(*traced: Any) -> Any:
            return body(*(arg if i in static else traced[i] for i, arg in enumerate(args)), **traced[-1])

        return transform(on_tracers, (*(None if i in static else arg for i, arg in enumerate(args)), kwargs), setting)

    return transformed


def checkpoint(
    fun: Function | None = None,
    policy: PolicyLike = None,
    *,
    prevent_cse: bool = True,
    static_argnums: int | tuple[int, ...] = (),
) -> Any:
    """`fun`, of which reverse mode keeps only the arguments and what the policy allows, and recomputes the rest.

    `prevent_cse` changes nothing: a recomputation is never merged with the forward pass. Without `fun`, this is a
    decorator.
    """
    static = (static_argnums,) if isinstance(static_argnums, int) else tuple(static_argnums)
    wrap = functools.partial(_through, _core.checkpoint, as_policy(policy), static_argnums=static)
    return wrap if fun is None else wrap(fun)


remat = checkpoint


def checkpoint_name(x: Any, name: str) -> Any:
    """The same arrays, under a name that a policy can choose them by."""
    if not isinstance(name, str):
        raise _core.Error(f"checkpoint_name takes the value and then a string, not {name!r:.80}")
    return tree.map(lambda leaf: _core.checkpoint_name(leaf, name), x)


def saved_residuals(f: Function, *args: Any, **kwargs: Any) -> list[_core.StoredValue]:
    """What the gradient of `f`, by all its arguments, keeps for the backward pass. Nothing is computed."""
    args, kwargs = with_placeholders((args, kwargs))
    return cast(
        list[_core.StoredValue], _core.saved_residuals(lambda *traced: f(*traced[:-1], **traced[-1]), (*args, kwargs))
    )


def print_saved_residuals(f: Function, *args: Any, **kwargs: Any) -> None:
    """Prints `saved_residuals`, one to a line."""
    for residual in saved_residuals(f, *args, **kwargs):
        print(residual)


def compute_on(place: str, *, out_memory_kind: str = "device") -> Callable[[Function], Function]:
    """A decorator that runs a function's work, and all that a transform derives from it, on the "host" or the "device".

    What the function reads is moved there, and its results are moved to `out_memory_kind`.
    """
    if not isinstance(place, str):
        raise _core.Error(f'compute_on takes "host" or "device" and then the function, not {place!r:.80}')
    return functools.partial(_through, _core.compute_on, _core.Placer(place, out_memory_kind))
