"""Backward ops, for those who run their own training loop.

`NAME_bw(grad, inputs..., parameters..., required=None, out=None, queue_id=None)` gives a tuple with a position for each
input that is an array or a buffer of floats. `required` is a mask of the positions to compute; the others are None.
`out` has a `Buffer` or None for each position; a buffer is overwritten and returned. The work goes to `queue_id`, or to
the current queue.
"""

import functools
import inspect
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ramie import _core
from ramie._core import Array, Buffer

Gradients: TypeAlias = tuple[Array | Buffer | None, ...]
BackwardOp: TypeAlias = Callable[..., Gradients]

_OPTIONS = ("required", "out", "queue_id")
_GELU_KINDS = {"exact": 0, "none": 0, False: 0, "tanh": 1, True: 1}
_TRACED = (Array, Buffer, float, np.ndarray, np.floating)


def of(fun: Callable[..., Array]) -> BackwardOp:
    """The backward op of a function that returns one array.

    It takes the gradient of that array, and then the function's arguments. Arrays and buffers of floats get gradients.
    Python's floats get none, and new values of them compile nothing. Any other argument is static and needs a hash.
    """
    if not callable(fun):
        raise _core.Error(f"backward.of needs a function, not {fun!r:.80}")
    cache_for = functools.lru_cache(maxsize=512)(lambda statics: _core.BackwardCache())

    def op(
        grad: Any,
        *args: Any,
        required: Sequence[bool] | None = None,
        out: Sequence[Buffer | None] | None = None,
        queue_id: int | None = None,
        **kwargs: Any,
    ) -> Gradients:
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        traced = {place: value for place, value in given.items() if isinstance(value, _TRACED)}
        key = tuple((place,) if place in traced else (place, _static(value)) for place, value in given.items())

        def forward(tracers: list[Array]) -> Array:
            values = given | dict(zip(traced, tracers, strict=True))
            return fun(*(values[place] for place in range(len(args))), **{name: values[name] for name in kwargs})

        return cache_for(key)(forward, grad, tuple(traced.values()), required, out, queue_id)

    op.__name__ = op.__qualname__ = f"{getattr(fun, '__name__', 'function')}_bw"
    return op


def _static(value: object) -> Hashable:
    if isinstance(value, tuple):
        return type(value), *map(_static, value)
    if not isinstance(value, Hashable):
        raise _core.Error(
            f"backward.of: pass arrays one by one; other arguments must be hashable, unlike {value!r:.80}"
        )
    return type(value), value


def _gelu_kind(approximate: Any) -> int:
    if approximate not in _GELU_KINDS:
        raise _core.Error(f"approximate must be 'exact' or 'tanh', not {approximate!r}")
    return _GELU_KINDS[approximate]


def _from_table(core: _core.TableOp) -> BackwardOp:
    def parameter(name: str, *default: object) -> inspect.Parameter:
        return inspect.Parameter(
            name, inspect.Parameter.POSITIONAL_OR_KEYWORD, **dict(zip(["default"], default, strict=False))
        )

    slots = [
        parameter(
            name, *("exact" if name == "approximate" else int(x) if is_fixed and x is not None else x for x in default)
        )
        for name, is_fixed, default in core.slots
    ]
    signature = inspect.Signature([parameter("grad"), *slots, *(parameter(name, None) for name in _OPTIONS)])
    names = list(signature.parameters)
    defaults = {name: p.default for name, p in signature.parameters.items() if p.default is not p.empty}
    has_gelu_kind = slots[-1].name == "approximate"

    def op(*args: Any, **kwargs: Any) -> Gradients:
        named = defaults | kwargs
        rest = names[len(args) :]
        if len(args) > len(names) or not kwargs.keys() <= set(rest) <= named.keys():
            try:
                signature.bind(*args, **kwargs)  # Too slow for every call, but it names the mistake.
            except TypeError as error:
                raise TypeError(f"{core.name}{signature}: {error}") from None
        grad, *values, required, out, queue_id = args + tuple(map(named.get, rest))
        if has_gelu_kind:
            values[-1] = _gelu_kind(values[-1])
        return core(grad, tuple(values), required, out, queue_id)

    op.__name__ = op.__qualname__ = core.name
    op.__doc__ = f"The gradients of `{core.name.removesuffix('_bw')}` by its inputs. See `ramie.backward`."
    op.__signature__ = signature  # type: ignore[attr-defined]
    return op


_TABLE = {op.name: _from_table(op) for op in _core.backward_table()}
globals().update(_TABLE)
__all__ = ["of", *_TABLE]

if TYPE_CHECKING:

    def __getattr__(name: str) -> BackwardOp: ...
