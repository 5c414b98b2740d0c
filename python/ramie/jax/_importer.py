"""Evaluates a jaxpr on Ramie's arrays, by a table with a rule for each primitive."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import jax
import numpy as np
from jax.extend import core

from ramie import _core, _dtypes
from ramie._core import Array

F = TypeVar("F", bound=Callable[..., Any])


class Unsupported(_core.Error):
    """Something of JAX's that Ramie does not import."""


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Any]
    parameters: frozenset[str]
    ignored: frozenset[str]
    needs_context: bool


RULES: dict[str, Rule] = {}

# On one device these say nothing, and Ramie's code satisfies any of the promises.
_HINTS = frozenset({"sharding", "out_sharding", "unique_indices", "indices_are_sorted", "weak_type"})


def rule(names: str, ignoring: str = "") -> Callable[[F], F]:
    """Enters a function of the operands whose keywords are the parameters, after a `Context` if it asks for `at`.

    A parameter that is neither taken nor ignored is refused. The results are converted to their dtypes afterwards.
    """

    def enter(function: F) -> F:
        signature = inspect.signature(function).parameters if inspect.isfunction(function) else {}
        keywords = frozenset(name for name, each in signature.items() if each.kind == each.KEYWORD_ONLY)
        RULES.update(
            dict.fromkeys(names.split(), Rule(function, keywords, _HINTS | set(ignoring.split()), "at" in signature))
        )
        return function

    return enter


def is_key(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key)


_DTYPES: dict[Any, _dtypes.DType] = {dtype: dtype for dtype in _dtypes.ALL[:-1]} | {jax.dtypes.float0: np.dtype(bool)}


def dtype_of(aval: Any) -> _dtypes.DType:
    """As XLA holds it, but that a key's two words are one."""
    dtype = getattr(aval, "dtype", aval)
    if dtype in _DTYPES:
        return _DTYPES[dtype]
    if str(dtype) != "key<fry>":
        raise Unsupported(f"the type {dtype}")
    return np.dtype(np.uint64)


def from_jax(value: Any, aval: Any) -> Array:
    dtype = dtype_of(aval)
    if is_key(aval.dtype):
        words = np.array(value if isinstance(value, np.ndarray) else jax.random.key_data(value))
        return _dtypes.from_numpy(words.view(dtype)[..., 0], dtype)
    if aval.dtype == jax.dtypes.float0:
        return _core.broadcast_to(False, aval.shape)
    with np.errstate(over="ignore"):
        data = np.asarray(value).astype(dtype, copy=False)
    return _dtypes.from_numpy(data, dtype) if data.ndim else _core.astype(data.item(), dtype)


def to_jax(value: Any, aval: Any) -> Any:
    """From NumPy's array of what `from_jax` gives."""
    if is_key(aval.dtype):
        return jax.random.wrap_key_data(value[..., None].view(np.uint32), impl="threefry2x32")
    return np.zeros(aval.shape, aval.dtype) if aval.dtype == jax.dtypes.float0 else jax.device_put(value)


@dataclass(frozen=True)
class Importer:
    expansion: Callable[[Any], Callable[..., Any] | None]
    """For an equation with no rule: the same as a function that JAX can trace."""
    given: Mapping[int, Array] = field(default_factory=dict)
    """By their ids, the constants that JAX passes as arguments."""

    def __call__(self, closed: Any, *arguments: Array) -> list[Array]:
        jaxpr = getattr(closed, "jaxpr", closed)
        values = {
            var: self._constant(value, var.aval)
            for var, value in zip(jaxpr.constvars, getattr(closed, "consts", ()), strict=True)
        }
        values.update(zip(jaxpr.invars, arguments, strict=True))

        def read(atom: Any) -> Array:
            return self._constant(atom.val, atom.aval) if type(atom) is core.Literal else values[atom]

        producers = {var: eqn for eqn in jaxpr.eqns for var in eqn.outvars}
        for eqn in jaxpr.eqns:
            results = self._apply(Context(self, eqn, producers), [*map(read, eqn.invars)])
            for var, result in zip(
                eqn.outvars, results if isinstance(results, list | tuple) else [results], strict=True
            ):
                values[var] = _as_declared(result, var.aval, eqn)
        return [*map(read, jaxpr.outvars)]

    def _constant(self, value: Any, aval: Any) -> Array:
        return self.given[id(value)] if id(value) in self.given else from_jax(value, aval)

    def _apply(self, at: "Context", operands: list[Array]) -> Any:
        eqn = at.eqn
        name = eqn.primitive.name
        found = RULES.get(name)
        if found is None or not _is_jaxs_own(eqn.primitive):
            return self._expand(at, operands)
        taken = {}
        for key, value in eqn.params.items():
            if key in found.parameters:
                taken[key] = value
            elif key not in found.ignored and not (key == "accuracy" and value is None):
                raise Unsupported(f"{name} with {key}={value!r:.60}")
        return found.function(*[at] * found.needs_context, *operands, **taken)

    def _expand(self, at: "Context", operands: list[Array]) -> list[Array]:
        function = self.expansion(at.eqn)
        if function is None:
            raise Unsupported(f"the primitive {at.eqn.primitive.name}")
        return at.through_jax(lambda *args: function(*args), operands)


def _is_jaxs_own(primitive: Any) -> bool:
    """A library may give its primitive the name of one of JAX's."""
    return _FIRST_OF_NAME.get(primitive.name, primitive) is primitive


_FIRST_OF_NAME = {each.name: each for each in vars(core.primitives).values() if isinstance(each, core.Primitive)}


def _as_declared(x: Array, aval: Any, eqn: Any) -> Array:
    dtype = dtype_of(aval)
    if x.shape != aval.shape:
        raise Unsupported(f"{eqn.primitive.name} with a result of shape {aval.shape}, where its rule gave {x.shape}")
    return x if x.dtype is dtype and not x.weak_type else _core.astype(x, dtype)


@dataclass(frozen=True)
class Context:
    """What a rule may need beyond its operands and parameters."""

    run: Importer
    eqn: Any
    producers: Mapping[Any, Any]

    @property
    def result(self) -> Any:
        return self.eqn.outvars[0].aval

    def known(self, atom: Any) -> list[int] | None:
        """The elements of an index vector that is only put together from literals."""
        if type(atom) is core.Literal:
            return [int(each) for each in np.ravel(atom.val)] if np.ndim(atom.val) < 2 else None
        eqn = self.producers.get(atom)
        if eqn is None or eqn.primitive.name not in ("broadcast_in_dim", "concatenate", "stack") or atom.aval.ndim > 1:
            return None
        elements = [each for part in eqn.invars for each in self.known(part) or ()]
        return elements if len(elements) == atom.aval.size else None

    def setting(self, name: str) -> Any:
        """One of JAX's, as it was when the equation was traced."""
        with self.eqn.ctx.manager:
            return getattr(jax.config, name)

    def through_jax(self, f: Callable[..., Any], operands: Sequence[Array], like: Any = None) -> list[Array]:
        """Imports a function of JAX's arrays, traced under the equation's own settings."""
        avals = like or [atom.aval for atom in self.eqn.invars]
        types = [jax.ShapeDtypeStruct(each.shape, each.dtype, weak_type=each.weak_type) for each in avals]
        with self.eqn.ctx.manager:
            closed = jax.make_jaxpr(f)(*types)
        if any(inner.primitive is self.eqn.primitive for inner in closed.jaxpr.eqns if len(closed.jaxpr.eqns) == 1):
            raise Unsupported(f"the primitive {self.eqn.primitive.name}")
        return self.run(closed, *operands)
