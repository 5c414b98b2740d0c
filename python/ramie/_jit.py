"""`jit`, and the transforms that only trace."""

import functools
import inspect
import math
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any, TypeAlias, overload

from ramie import _core, _dtypes, tree
from ramie._captures import Guard, guard_of
from ramie._core import Array
from ramie._devices import device_put
from ramie._handle import Handle
from ramie.typing import DTypeLike

Positions: TypeAlias = int | Iterable[int] | None
Names: TypeAlias = str | Iterable[str] | None


@dataclass(frozen=True, init=False)
class ShapeDtypeStruct:
    """The shape and dtype of an array, without its elements."""

    shape: tuple[int, ...]
    dtype: _dtypes.DType
    sharding: Any = field(compare=False, repr=False)
    weak_type: bool = field(compare=False, repr=False)

    def __init__(
        self, shape: Iterable[int], dtype: DTypeLike, *, sharding: Any = None, weak_type: bool = False
    ) -> None:
        object.__setattr__(self, "sharding", sharding)
        object.__setattr__(self, "weak_type", weak_type)
        object.__setattr__(self, "shape", tuple(shape))
        object.__setattr__(self, "dtype", _dtypes.resolve(dtype))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def typeof(x: Any) -> ShapeDtypeStruct:
    """The type of an array or a number. A traced array has no sharding yet."""
    array = _core.to_array(x)
    return ShapeDtypeStruct(
        array.shape, array.dtype, sharding=None if array._is_traced else array.sharding, weak_type=array.weak_type
    )


def with_placeholders(arguments: Any) -> Any:
    return tree.map(lambda x: _core.placeholder(x.shape, x.dtype) if isinstance(x, ShapeDtypeStruct) else x, arguments)


def chosen_parameters(f: Callable[..., Any], option: str, argnums: Positions, argnames: Names) -> frozenset[int | str]:
    """The positions and names of some parameters. If only one of the two was given, the other follows from it."""
    positions = set([argnums] if isinstance(argnums, int) else argnums or ())
    names = set([argnames] if isinstance(argnames, str) else argnames or ())
    if not positions and not names:
        return frozenset()
    try:
        parameters = list(inspect.signature(f).parameters.values())
    except ValueError:  # A built-in function has no signature.
        return frozenset(positions | names)
    kinds = {parameter.kind for parameter in parameters}
    positional = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if inspect.Parameter.VAR_KEYWORD not in kinds and (unknown := names - {p.name for p in parameters}):
        raise _core.Error(f"{option}_argnames has {sorted(unknown)}, which the function does not take")
    if inspect.Parameter.VAR_POSITIONAL not in kinds and any(
        not -len(positional) <= i < len(positional) for i in positions
    ):
        raise _core.Error(
            f"{option}_argnums is {argnums}, but the function takes {len(positional)} positional arguments"
        )
    for i, name in enumerate(positional):
        if (argnames is None and i in positions) or (argnums is None and name in names):
            positions.add(i)
            names.add(name)
    return frozenset(positions | names)


def _with_shardings(f: Callable[..., Any], statics: frozenset[int | str], ins: Any, outs: Any) -> Callable[..., Any]:
    @functools.wraps(f)
    def placed(*args: Any, **kwargs: Any) -> Any:
        traced = {i: arg for i, arg in enumerate(args) if not statics & {i, i - len(args)}}
        put = device_put(tuple(traced.values()), tuple(ins) if isinstance(ins, list) else ins)
        given = dict(enumerate(args)) | dict(zip(traced, put, strict=True))
        return device_put(f(*given.values(), **kwargs), outs)

    return placed


@dataclass(frozen=True)
class Stage:
    """A jitted function for some arguments, as `lower` and `compile` give it."""

    _function: "Jitted"
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _text: str

    def as_text(self, dialect: str | None = None) -> str:
        """The traced program or, after `compile`, its kernels and steps."""
        return self._text

    def compile(self) -> "Stage":
        """Compiles now, rather than at the first call."""
        return Stage(
            self._function, self._arguments, self._function._compiled(*self._arguments[0], **self._arguments[1])
        )

    def memory_analysis(self) -> _core.MemoryReport:
        """The memory that a call will take, by place, and the largest values at its peak."""
        return self._function._memory(*self._arguments[0], **self._arguments[1])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Takes the arguments that are not static."""
        statics, (lowered, named) = self._function._statics, self._arguments
        given = iter(args)
        merged = [arg if statics & {i, i - len(lowered)} else next(given) for i, arg in enumerate(lowered)]
        return self._function(
            *merged, *given, **{name: value for name, value in named.items() if name in statics}, **kwargs
        )

    def __repr__(self) -> str:
        return self._text


class Jitted(_core.Jit):
    """What `jit` returns."""

    __wrapped__: Callable[..., Any]
    _guard: Guard

    def __init__(self, f: Callable[..., Any], statics: frozenset[int | str], donated: frozenset[int | str]) -> None:
        super().__init__(statics, donated)
        functools.update_wrapper(self, f, updated=())
        self._statics, self._donated = statics, donated

    def _find_traces(self) -> _core.Traces:
        """Those of an earlier `jit` of the function, if nothing that it reads has changed since."""
        vars(self).setdefault("_guard", guard_of(self.__wrapped__, (self._statics, self._donated)))
        return self._guard.traces

    def _trace(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._guard.trace(self.__wrapped__, *args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __deepcopy__(self, memo: object) -> "Jitted":
        return self

    def lower(self, *args: Any, **kwargs: Any) -> Stage:
        """Traces for these arguments, which may be `ShapeDtypeStruct`s."""
        args, kwargs = with_placeholders((args, kwargs))
        return Stage(self, (args, kwargs), self._traced(*args, **kwargs))

    def eval_shape(self, *args: Any, **kwargs: Any) -> Any:
        """As `ramie.eval_shape`."""
        return eval_shape(lambda: self(*args, **kwargs)) if self._statics else eval_shape(self, *args, **kwargs)

    def compile(self, *args: Any, on_calling_thread: bool = True) -> Handle:
        """Compiles for these arguments, which may be `ShapeDtypeStruct`s, and gives a handle on NumPy's memory."""
        given = with_placeholders(args)
        traced = {i: arg for i, arg in enumerate(given) if not self._statics & {i, i - len(args)}}

        def call(*own: Any) -> Any:
            return own, self(*(dict(enumerate(given)) | dict(zip(traced, own, strict=True))).values())

        return Handle(self._handle(on_calling_thread, *given), *eval_shape(call, *traced.values()))


@overload
def jit(
    fun: Callable[..., Any],
    *,
    in_shardings: Any = None,
    out_shardings: Any = None,
    static_argnums: Positions = None,
    static_argnames: Names = None,
    donate_argnums: Positions = None,
    donate_argnames: Names = None,
    inline: bool = False,
    keep_unused: bool = False,
) -> Jitted: ...
@overload
def jit(
    *,
    in_shardings: Any = None,
    out_shardings: Any = None,
    static_argnums: Positions = None,
    static_argnames: Names = None,
    donate_argnums: Positions = None,
    donate_argnames: Names = None,
    inline: bool = False,
    keep_unused: bool = False,
) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    fun: Callable[..., Any] | None = None,
    *,
    in_shardings: Any = None,
    out_shardings: Any = None,
    static_argnums: Positions = None,
    static_argnames: Names = None,
    donate_argnums: Positions = None,
    donate_argnames: Names = None,
    inline: bool = False,
    keep_unused: bool = False,
) -> Any:
    """`fun`, traced once for each combination of argument types and static values, and compiled to native code.

    A donated argument's memory is reused, and its arrays cannot be used again. The shardings are as for
    `device_put`, of the positional arguments that are not static and of the result. Without `fun`, this is a decorator.
    `inline` and `keep_unused` change no result.
    """

    def wrap(f: Callable[..., Any]) -> Jitted:
        if not callable(f):
            raise _core.Error(f"jit needs a function, not {f!r:.80}")
        statics = chosen_parameters(f, "static", static_argnums, static_argnames)
        if in_shardings is not None or out_shardings is not None:
            f = _with_shardings(f, statics, in_shardings, out_shardings)
        return Jitted(f, statics, chosen_parameters(f, "donate", donate_argnums, donate_argnames))

    return wrap if fun is None else wrap(fun)


_traced_before: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def _has_weak_floats(values: Any) -> bool:
    return any(
        isinstance(x, float) or (isinstance(x, Array) and x.weak_type and _dtypes.is_floating(x.dtype))
        for x in tree.leaves(values)
    )


def reusing_traces(f: Callable[..., Any]) -> Callable[..., Any]:
    """The body of a loop or a checkpoint, which keeps its traces from its second use on. Most have only one."""
    if not isinstance(f, FunctionType):
        return f

    def body(*args: Any, **kwargs: Any) -> Any:
        # A weak float would be rounded on its way through `jit`.
        if _has_weak_floats((args, kwargs)):
            return f(*args, **kwargs)
        if f in _traced_before:
            return Jitted(f, frozenset(), frozenset())(*args, **kwargs)
        result = f(*args, **kwargs)
        if not _has_weak_floats(result):
            _traced_before.add(f)
        return result

    return body


def make_jaxpr(
    fun: Callable[..., Any], static_argnums: Positions = None, *, return_shape: bool = False
) -> Callable[..., Any]:
    """A function from arguments to the program that `fun` traces to. The program prints in Ramie's own form."""
    jitted = jit(fun, static_argnums=static_argnums)
    return (
        (lambda *args, **kwargs: (jitted.lower(*args, **kwargs), jitted.eval_shape(*args, **kwargs)))
        if return_shape
        else jitted.lower
    )


def eval_shape(fun: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What `fun` would return, as `ShapeDtypeStruct`s. Nothing is computed or allocated."""

    def describe(x: Array) -> ShapeDtypeStruct:
        return ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type)

    return tree.map(describe, _core.eval_shape(lambda a, k: fun(*a, **k), with_placeholders((args, kwargs))))
