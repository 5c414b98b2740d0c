"""Control flow that transforms can see. `unroll` is accepted as in JAX, and changes no result."""

from collections.abc import Callable, Sequence
from typing import Any

from ramie import _core, tree
from ramie._core import Array
from ramie._devices import default_backend
from ramie._holder import Holder
from ramie._jit import reusing_traces
from ramie.typing import ArrayLike


def stop_gradient(x: Any) -> Any:
    """The tree, as a constant to every derivative."""
    if isinstance(x, Holder):
        return _core.stop_gradient(x)
    return tree.map(lambda leaf: _core.stop_gradient(leaf) if isinstance(leaf, Array | _core.Buffer) else leaf, x)


def optimization_barrier(operand: Any, /) -> Any:
    """The tree itself. Ramie's compiler takes no such hint."""
    return tree.map(_core.to_array, operand)


def composite(decomposition: Callable[..., Any], name: str, version: int = 0) -> Callable[..., Any]:
    """The decomposition itself."""
    return decomposition


def platform_dependent(
    *args: Any, default: Callable[..., Any] | None = None, **per_platform: Callable[..., Any]
) -> Any:
    """Calls the function for the default back end."""
    chosen = per_platform.get(default_backend(), default)
    if chosen is None:
        raise _core.Error(f"there is no function for {default_backend()}, and no default")
    return chosen(*args)


def cond(
    pred: ArrayLike, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any, **named: Any
) -> Any:
    """`true_fun(*operands)` if the scalar `pred` holds, else `false_fun(*operands)`."""
    return _core.cond(pred, true_fun, false_fun, operands + _operand(**named))


def switch(index: ArrayLike, branches: Sequence[Callable[..., Any]], *operands: Any, **named: Any) -> Any:
    """`branches[index](*operands)`, with the index clamped."""
    return _core.switch(index, tuple(branches), operands + _operand(**named))


def _operand(operand: Any = ...) -> tuple[Any, ...]:
    return () if operand is ... else (operand,)


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` over the leading axis of `xs`, and returns the last carry and the stacked ys."""
    carry, ys = _core.scan(reusing_traces(f), (init, xs), length, reverse)
    return carry, ys


def map(f: Callable[[Any], Any], xs: Any, *, batch_size: int | None = None) -> Any:
    """`f` of each slice of `xs` in turn, or of so many at once by `vmap`, stacked."""
    return _core.map(f, xs, batch_size)


def associative_scan(fn: Callable[[Any, Any], Any], elems: Any, reverse: bool = False, axis: int = 0) -> Any:
    """The running totals under the associative `fn`, which is given many elements at once along the axis."""
    return _core.associative_scan(fn, elems, axis, reverse)


def while_loop(
    cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any, *, max_steps: int | None = None
) -> Any:
    """Repeats `x = body_fun(x)` while `cond_fun(x)` holds. Given `max_steps`, it has a reverse-mode derivative."""
    return _core.while_loop(reusing_traces(cond_fun), reusing_traces(body_fun), init_val, max_steps)


def fori_loop(
    lower: ArrayLike,
    upper: ArrayLike,
    body_fun: Callable[[Any, Any], Any],
    init_val: Any,
    *,
    unroll: int | bool | None = None,
    max_steps: int | None = None,
) -> Any:
    """Repeats `x = body_fun(i, x)`. With traced bounds, a reverse-mode derivative needs `max_steps`."""
    return _core.fori_loop(lower, upper, reusing_traces(body_fun), init_val, max_steps)
