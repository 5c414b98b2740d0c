"""All that `ramie.jax` knows of JAX's internals."""

import contextlib
import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from unittest import mock

import jax
from jax._src import compiler, core, effects
from jax._src.interpreters import mlir, pxla
from jax.extend.core import ClosedJaxpr

from ramie import _core
from ramie.jax._importer import Unsupported

_TARGET = "ramie"
_probing = threading.Lock()


class _Probe(SimpleNamespace):
    """As much of a lowering's context as a rule needs if it emits nothing itself."""

    tokens_out = None

    def replace(self, **changes: Any) -> "_Probe":
        return _Probe(**vars(self) | changes)

    def set_tokens_out(self, tokens: Any) -> None:
        pass


def _probed(rule: Callable[..., Any], eqn: Any) -> Callable[..., Any] | None:
    """Runs a rule on tokens, to see whether it only chooses a function and hands all its operands to that."""
    operands, results = ([object() for _ in atoms] for atoms in (eqn.invars, eqn.outvars))
    calls, lower_fun = [], mlir.lower_fun

    def noting(function: Any, *args: Any, **named: Any) -> Any:
        def lowered(ctx: Any, *given: Any, **params: Any) -> Any:
            if not isinstance(ctx, _Probe):  # Another thread's.
                return lower_fun(function, *args, **named)(ctx, *given, **params)
            calls.append((functools.partial(function, **params), [*given], ctx.avals_in))
            return results

        return lowered

    probe = _Probe(avals_in=[x.aval for x in eqn.invars], avals_out=[y.aval for y in eqn.outvars])
    with _probing, mock.patch.object(mlir, "lower_fun", noting), contextlib.suppress(Exception):
        if [*rule(probe, *operands, **eqn.params)] == results and [call[1] for call in calls] == [operands]:
            function, _, avals = calls[0]
            return lambda *xs: function(
                *(x if x.dtype == aval.dtype else jax.random.key_data(x) for x, aval in zip(xs, avals, strict=True))
            )
    return None


def expansion(eqn: Any) -> Callable[..., Any] | None:
    """The function of its operands that an equation is lowered through, if it is."""
    entry = mlir._platform_specific_lowerings["cpu"].get(eqn.primitive) or mlir._lowerings.get(eqn.primitive)
    if entry is None:
        return None
    if not is_lowered_by_function(entry.rule):
        return _probed(entry.rule, eqn)
    return functools.partial(inspect.getclosurevars(entry.rule).nonlocals["fun"], **eqn.params)


def is_lowered_by_function(rule: Any) -> bool:
    return getattr(rule, "__qualname__", "") == "lower_fun.<locals>.f_lowered"


@dataclass(frozen=True)
class Request:
    """A computation that JAX is about to lower."""

    name: str
    closed: Any
    options: dict[str, Any]

    @property
    def constants(self) -> list[tuple[Any, Any]]:
        """The values, and their types, that JAX passes before the arguments."""
        return list(core.jaxpr_const_args(self.closed.jaxpr)) if self.options["num_const_args"] else []

    def require_one_cpu(self) -> None:
        if tuple(self.options["platforms"]) != ("cpu",):
            raise Unsupported(f"a computation for {', '.join(self.options['platforms'])}")
        if self.options["num_partitions"] > 1:
            raise Unsupported("a computation on several devices")


@dataclass(frozen=True, eq=False)
class Call:
    """What stands for a computation in its module. It lives as long as JAX keeps that."""

    code: _core.XlaComputation
    donated: Sequence[bool]
    on_first_call: list[Callable[[Sequence[Any]], None]]


_call_p = core.Primitive(_TARGET)
_call_p.multiple_results = True


def _lower_call(ctx: Any, *operands: Any, call: Call) -> Any:
    """The constants that JAX hoisted come first, and the tokens of ordered effects last."""
    ctx.module_context.add_keepalive(call)
    ctx.module_context.module.operation.attributes[f"{_TARGET}.compiled"] = mlir.ir.UnitAttr.get()
    ordered = list(ctx.tokens_in.effects())
    tokens = [core.abstract_token] * len(ordered)
    donors = call.code.donors(list(call.donated))
    results = jax.ffi.ffi_lowering(
        _TARGET,
        has_side_effect=True,
        operand_output_aliases={donor: i for i, donor in enumerate(donors) if donor is not None},
    )(
        ctx.replace(
            avals_in=[*map(core.physical_aval, ctx.avals_in), *tokens],
            avals_out=[*map(core.physical_aval, ctx.avals_out), *tokens],
        ),
        *operands,
        *map(ctx.tokens_in.get, ordered),
        id=call.code.id,
    )
    count = len(ctx.avals_out)
    ctx.set_tokens_out(mlir.TokenSet(dict(zip(ordered, results[count:], strict=True))))
    return results[:count]


mlir.register_lowering(_call_p, _lower_call, cacheable=False)


def _as_one_call(request: Request, call: Call) -> Any:
    jaxpr = request.closed.jaxpr
    values = [value for value, _ in request.constants]
    # JAX hoists either literals or a jaxpr's constants, by its version.
    as_literals = [core.Literal(value, aval) for value, aval in request.constants]
    constants = [core.Var(aval) for _, aval in request.constants] if issubclass(ClosedJaxpr, core.Jaxpr) else []
    operands = [*(constants or as_literals), *jaxpr.invars]
    results = [core.Var(atom.aval) for atom in jaxpr.outvars]
    kept = {each for each in jaxpr.effects if not isinstance(each, effects.JaxprInputEffect)}
    eqn = core.new_jaxpr_eqn(operands, results, _call_p, {"call": call}, kept)
    return ClosedJaxpr(
        core.Jaxpr(constants, jaxpr.invars, results, [eqn], kept, jaxpr.debug_info), values if constants else []
    )


@contextlib.contextmanager
def hooked(compile_with_ramie: Callable[[Request], Call | None]) -> Iterator[None]:
    """Meanwhile, a computation for which the function gives a call is that call alone."""
    _register_target()
    lower, key_of, execute = mlir.lower_jaxpr_to_module, compiler._get_cache_key, pxla.ExecuteReplicated.__call__

    def lower_instead(name: str, closed: Any, **options: Any) -> Any:
        request = Request(name, closed, options)
        is_left = options["lowering_parameters"].for_export or not closed.jaxpr.eqns
        with core.eval_context():
            call = None if is_left else compile_with_ramie(request)
        return lower(name, _as_one_call(request, call) if call else closed, **options)

    def cache_key(*args: Any, **named: Any) -> Any:
        module = next(each for each in (*args, *named.values()) if isinstance(each, mlir.ir.Module))
        return None if f"{_TARGET}.compiled" in module.operation.attributes else key_of(*args, **named)

    def execute_after_checks(self: Any, *args: Any) -> Any:
        for call in self.keepalive or ():
            while isinstance(call, Call) and call.on_first_call:
                kept = [x for i, x in enumerate(args) if i in self.kept_var_idx]
                with core.eval_context():
                    call.on_first_call.pop()(kept)
        return execute(self, *args)

    with (
        mock.patch.object(mlir, "lower_jaxpr_to_module", lower_instead),
        mock.patch.object(compiler, "_get_cache_key", cache_key),
        mock.patch.object(pxla.ExecuteReplicated, "__call__", execute_after_checks),
    ):
        yield


@functools.cache
def _register_target() -> None:
    handler = _core.xla_handler()
    jax.ffi.register_ffi_target(_TARGET, {"instantiate": handler, "execute": handler}, platform="cpu")
