"""The lifted transforms. Each applies to an instance, a class, a method, or a function of a module.

Without a target each is a decorator. `static` stands for the `static_argnums` and `static_argnames` of `lift`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ramie import _core, _dtypes, _remat, tree
from ramie._core import Filter
from ramie.checkpoint_policies import PolicyLike
from ramie.nn._filters import FilterLike, as_filter
from ramie.nn._lift import Function, Transform, deliver, lift, replay_of, with_statics
from ramie.nn._module import Rng
from ramie.nn._parts import stack
from ramie.typing import ArrayLike, DTypeLike

# Equal options must give equal transforms, for lifted classes to be equal.
_checkpoint = functools.lru_cache(lambda policy: _remat.checkpoint(policy=policy))
_placed = functools.lru_cache(_remat.compute_on)


def _as_it_is(replay: Function) -> Function:
    return replay


def _on_tuple(replay: Function) -> Function:
    """The core passes the keyword arguments as one more."""
    return lambda *args: replay(*args[:-1], **args[-1])


def jit(target: Any = None, **static: Any) -> Any:
    """Compiles the call. Equal modules share the trace."""
    return lift(_as_it_is)(target, **static)


def remat(target: Any = None, policy: PolicyLike = None, **static: Any) -> Any:
    """`ramie.checkpoint`. State is updated once, and the recomputation draws the same keys."""
    return lift(_checkpoint(policy))(target, **static)


def compute_on(place: str, *, out_memory_kind: str = "device") -> Function:
    """`nn.compute_on("host")(module)`."""
    return lift(_placed(place, out_memory_kind=out_memory_kind))


@dataclass(frozen=True)
class _Precision:
    dtype: _dtypes.DType

    def __call__(self, replay: Function) -> Function:
        return lambda *args, **kwargs: _core.lifted_precision(_on_tuple(replay), (*args, kwargs), self.dtype)


def mixed_precision(target: Any = None, dtype: DTypeLike = "bfloat16", **static: Any) -> Any:
    """Computes in `dtype`: the parameters and float arguments are cast to it, and the results back to float32.

    The module keeps its own parameters, and gets gradients in their dtype.
    """
    return lift(_Precision(_dtypes.resolve(dtype)))(target, **static)


@dataclass(frozen=True)
class _Stacking:
    """What vmap and scan have in common."""

    shared: Filter
    split: Filter
    in_axes: Any
    out_axes: Any
    count: int | None

    def once(self) -> Filter:
        return self.shared | self.split

    def make(self, cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Constructs each slice with streams of its own."""
        if self.count is None:
            raise _core.Error(f"to construct a stack of {cls.__name__}, give scan its length, or vmap its axis_size")

        def forked(x: Any) -> Any:
            return x.fork(x.key.collection) if isinstance(x, Rng) else x

        each = (cls(*map(forked, args), **{name: forked(x) for name, x in kwargs.items()}) for _ in range(self.count))
        return stack(each, self.once())

    def axes_for(self, count: int, keywords: int | None) -> tuple[Any, ...]:
        each = self.in_axes if isinstance(self.in_axes, tuple) else (self.in_axes,) * count
        if len(each) != count:
            raise _core.Error(f"in_axes has {len(each)} entries, but there are {count} positional arguments to map")
        return (*each, keywords)


def _nested(axes: Any) -> Any:
    """A prefix of axes as nested tuples."""
    return (
        axes
        if axes is None or isinstance(axes, int)
        else tuple(map(_nested, tree.leaves(axes, lambda x: x is not axes)))
    )


class _Vmap(_Stacking):
    def __call__(self, replay: Function) -> Function:
        def mapped(*args: Any, **kwargs: Any) -> Any:
            layout = self.shared, self.split, self.axes_for(len(args) - 1, 0), self.out_axes, self.count
            return _core.lifted_vmap(_on_tuple(replay), (*args, kwargs), *layout)

        return mapped


def vmap(
    target: Any = None,
    in_axes: Any = 0,
    out_axes: Any = 0,
    *,
    shared: FilterLike = None,
    split: FilterLike = None,
    axis_size: int | None = None,
    **static: Any,
) -> Any:
    """Maps the call over an axis. `in_axes` is for the arguments after the module.

    A variable is stacked, with a slice for each element, unless it is `shared`, or is a stream that is `split` to give
    each element other keys. A lifted class constructs `axis_size` modules and stacks them.
    """
    return lift(_Vmap(as_filter(shared), as_filter(split), _nested(in_axes), _nested(out_axes), axis_size))(
        target, **static
    )


@dataclass(frozen=True)
class _Scan(_Stacking):
    carried: Filter
    reverse: bool

    def once(self) -> Filter:
        return super().once() | self.carried

    def __call__(self, replay: Function) -> Function:
        def scanned(module: Any, carry: Any, /, *args: Any, **kwargs: Any) -> Any:
            return _core.lifted_scan(
                _on_tuple(replay), (module, carry, *args, kwargs), self.shared, self.split, self.carried,
                self.axes_for(len(args), None), self.out_axes, self.count, self.reverse,
            )  # fmt: skip

        return scanned


def scan(
    target: Any = None,
    length: int | None = None,
    *,
    shared: FilterLike = None,
    split: FilterLike = None,
    carried: FilterLike = None,
    in_axes: Any = None,
    out_axis: int = 0,
    reverse: bool = False,
    **static: Any,
) -> Any:
    """Repeats the call as one loop. A step takes the carry after the module, and gives the next, or `(next, y)`.

    Variables are laid out as for `vmap`, or are `carried` from step to step. `in_axes` is for the arguments after the
    carry. A lifted class constructs `length` modules and stacks them.
    """
    how = _Scan(as_filter(shared), as_filter(split), _nested(in_axes), out_axis, length, as_filter(carried), reverse)
    return lift(how)(target, **static)


@functools.lru_cache
def _differentiate(argnums: int | tuple[int, ...], has_aux: bool, with_value: bool) -> Transform:
    def transform(replay: Function) -> Function:
        def differentiated(*args: Any, **kwargs: Any) -> Any:
            (value, grads), changes = _core.lifted_value_and_grad(_on_tuple(replay), (*args, kwargs), argnums, has_aux)
            grads = grads[0] if isinstance(argnums, int) else grads
            return (value, grads) if with_value else (grads, value[1]) if has_aux else grads, changes

        return differentiated

    return transform


def _positions(argnums: int | Sequence[int]) -> int | tuple[int, ...]:
    if any(i < 0 for i in tree.leaves(argnums)):
        raise _core.Error(f"argnums counts from the module, which is 0, and cannot be {argnums}")
    return argnums if isinstance(argnums, int) else tuple(argnums)


def grad(target: Any = None, argnums: int | Sequence[int] = 0, has_aux: bool = False, **static: Any) -> Any:
    """`ramie.grad`, by default by the module's parameters."""
    return lift(_differentiate(_positions(argnums), has_aux, False))(target, **static)


def value_and_grad(target: Any = None, argnums: int | Sequence[int] = 0, has_aux: bool = False, **static: Any) -> Any:
    """`ramie.value_and_grad`, by default by the module's parameters."""
    return lift(_differentiate(_positions(argnums), has_aux, True))(target, **static)


def cond(pred: ArrayLike, true_fun: Function, false_fun: Function, *operands: Any) -> Any:
    """`true_fun(*operands)` or `false_fun(*operands)`, with that branch's changes to the modules among them."""
    args, kwargs = with_statics(operands, {}, frozenset())
    branches = (_on_tuple(replay_of(branch)) for branch in (true_fun, false_fun))
    return deliver(_core.lifted_cond(pred, *branches, (*args, kwargs)), (*args, kwargs))
