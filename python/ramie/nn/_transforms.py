"""The lifted transforms. Each applies to an instance, a class, a method, or a function of a module.

Without a target each is a decorator. `static` stands for the `static_argnums` and `static_argnames` of `lift`.
"""

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ramie import _core, _dtypes, _remat, tree
from ramie._arguments import axis_names, one_axis_name
from ramie._core import Error, Filter
from ramie.checkpoint_policies import PolicyLike
from ramie.nn._filters import FilterLike, as_filter
from ramie.nn._lift import Function, Transform, deliver, lift, replay_of, with_statics
from ramie.nn._module import Rng
from ramie.nn._parts import stack
from ramie.sharding import Mesh, PartitionSpec, require_mesh, require_spec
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
        return self.shared._or(self.split)

    def make(self, cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Constructs each slice with streams of its own."""
        if self.count is None:
            raise _core.Error(f"to construct a stack of {cls.__name__}, give scan its length, or vmap its axis_size")

        def forked(x: Any) -> Any:
            return x.fork(x.key.collection) if isinstance(x, Rng) else x

        each = (cls(*map(forked, args), **{name: forked(x) for name, x in kwargs.items()}) for _ in range(self.count))
        return stack(each, self.once())


def _with_keywords(prefix: Any, count: int, keywords: Any, option: str = "in_axes") -> tuple[Any, ...]:
    """An entry for each of so many arguments, and one for the keywords."""
    each = prefix if isinstance(prefix, tuple) else (prefix,) * count
    if len(each) != count:
        raise _core.Error(f"{option} has {len(each)} entries, but there are {count} positional arguments to map")
    return (*each, keywords)


def _nested(prefix: Any) -> Any:
    """A prefix of axes or specs as nested tuples."""
    if prefix is None or isinstance(prefix, int | PartitionSpec):
        return prefix
    return tuple(map(_nested, tree.leaves(prefix, lambda x: x is not prefix)))


@dataclass(frozen=True)
class _Vmap(_Stacking):
    axis_name: str

    def __call__(self, replay: Function) -> Function:
        def mapped(*args: Any, **kwargs: Any) -> Any:
            layout = self.shared, self.split, _with_keywords(self.in_axes, len(args) - 1, 0), self.out_axes, self.count
            return _core.lifted_vmap(_on_tuple(replay), (*args, kwargs), *layout, self.axis_name)

        return mapped


def vmap(
    target: Any = None,
    in_axes: Any = 0,
    out_axes: Any = 0,
    *,
    shared: FilterLike = None,
    split: FilterLike = None,
    axis_size: int | None = None,
    axis_name: Hashable = None,
    **static: Any,
) -> Any:
    """Maps the call over an axis. `in_axes` is for the arguments after the module.

    A variable is stacked, with a slice for each element, unless it is `shared`, or is a stream that is `split` to give
    each element other keys. A lifted class constructs `axis_size` modules and stacks them.
    """
    axes = _nested(in_axes), _nested(out_axes)
    return lift(_Vmap(as_filter(shared), as_filter(split), *axes, axis_size, one_axis_name(axis_name)))(
        target, **static
    )


@dataclass(frozen=True)
class _Scan(_Stacking):
    carried: Filter
    reverse: bool

    def once(self) -> Filter:
        return super().once()._or(self.carried)

    def __call__(self, replay: Function) -> Function:
        def scanned(module: Any, carry: Any, /, *args: Any, **kwargs: Any) -> Any:
            return _core.lifted_scan(
                _on_tuple(replay), (module, carry, *args, kwargs), self.shared, self.split, self.carried,
                _with_keywords(self.in_axes, len(args), None), self.out_axes, self.count, self.reverse,
            )  # fmt: skip

        return scanned


def scan(
    target: Any = None,
    length: int | None = None,
    *,
    shared: FilterLike = None,
    split: FilterLike = None,
    carried: FilterLike = None,
    in_axes: Any = 0,
    out_axes: int = 0,
    reverse: bool = False,
    **static: Any,
) -> Any:
    """Repeats the call as one loop. A step takes the carry after the module, and gives the next, or `(next, y)`.

    Variables are laid out as for `vmap`, or are `carried` from step to step. `in_axes` is for the arguments after the
    carry: with None each step gets the whole, as it does of keywords. A lifted class constructs
    `length` modules and stacks them.
    """
    if not isinstance(out_axes, int):
        raise Error(f"nn.scan: out_axes is one axis, along which every output is stacked, not {out_axes!r}")
    how = _Scan(as_filter(shared), as_filter(split), _nested(in_axes), out_axes, length, as_filter(carried), reverse)
    return lift(how)(target, **static)


@dataclass(frozen=True)
class _ShardMap:
    mesh: Mesh
    filters: tuple[Filter, ...]
    specs: tuple[PartitionSpec, ...]
    in_specs: Any
    out_specs: Any
    stream_axes: tuple[str, ...] | None
    check_vma: bool

    def __call__(self, replay: Function) -> Function:
        def mapped(*args: Any, **kwargs: Any) -> Any:
            return _core.lifted_shard_map(
                _on_tuple(replay), (*args, kwargs), self.mesh._core, self.filters, self.specs,
                _with_keywords(self.in_specs, len(args) - 1, None, "in_specs"), self.out_specs, self.stream_axes,
                self.check_vma,
            )  # fmt: skip

        return mapped


def shard_map(
    target: Any = None,
    *,
    mesh: Mesh,
    in_specs: Any,
    out_specs: Any,
    variables: Mapping[Any, PartitionSpec] | None = None,
    stream_axes: Any = None,
    check_vma: bool = True,
    **static: Any,
) -> Any:
    """Each device of a mesh makes the call on its blocks. `in_specs` is for the arguments after the module.

    A variable has the spec of the first filter in `variables` that chooses it, or else is whole on every device. Along
    `stream_axes`, by default those that `in_specs` splits over, each device draws other keys.
    """
    rules = variables or {}
    require_mesh(mesh)
    for spec in tree.leaves((in_specs, out_specs, list(rules.values()))):
        require_spec(spec)
    streams = None if stream_axes is None else axis_names(stream_axes)
    specs = tuple(rules.values()), _nested(in_specs), _nested(out_specs)
    return lift(_ShardMap(mesh, tuple(map(as_filter, rules)), *specs, streams, check_vma))(target, **static)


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
