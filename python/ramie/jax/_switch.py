"""Turns Ramie on and off as the compiler of JAX's computations."""

import contextlib
import contextvars
import functools
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.extend import core

from ramie import _core
from ramie._core import Array
from ramie.jax import _report
from ramie.jax._importer import Importer, Unsupported, dtype_of, is_key
from ramie.jax._report import Record

if TYPE_CHECKING:
    from ramie.jax._private import Call, Request

_TESTED_VERSIONS = ("0.10.2", "0.12.2")
_SUSPICIOUS_DIFFERENCE = 1e-3

_hooks = contextlib.ExitStack()
# While `check` compiles its own two copies, this says whose turn it is.
_forced: contextvars.ContextVar[str | None] = contextvars.ContextVar("compiler", default=None)


def _compile(request: "Request") -> "Call":
    from ramie.jax import _private

    request.require_one_cpu()
    constants = request.constants

    def run(*arguments: Array) -> list[Array]:
        given = {id(value): x for (value, _), x in zip(constants, arguments, strict=False)}
        return Importer(_private.expansion, given)(request.closed, *arguments[len(constants) :])

    avals = [*(aval for _, aval in constants), *request.closed.in_avals]
    like = tuple(_core.placeholder(getattr(aval, "shape", ()), dtype_of(aval)) for aval in avals)
    return _private.Call(_core.XlaComputation(run, like), request.options["donated_args"], [])


def _offer(request: "Request", strict: bool, check: bool) -> "Call | None":
    if forced := _forced.get():
        return _compile(request) if forced == "ramie" else None
    start = time.perf_counter()
    try:
        call = _compile(request)
    except Exception as error:  # Whatever it is, XLA may do better.
        reason = str(error) if isinstance(error, Unsupported) else f"{type(error).__name__}: {error}"
        if strict:
            raise Unsupported(f"Ramie cannot compile {request.name}: {reason}") from error
        _report.note(Record(request.name, "xla", time.perf_counter() - start, reason.partition("\n")[0]))
        return None
    _report.note(record := Record(request.name, "ramie", time.perf_counter() - start))
    if check and request.closed.effects:
        record.reason = "not checked, since its effects would be repeated"
    elif check:
        call.on_first_call.append(functools.partial(_check, record, request.closed, len(request.constants)))
    return call


def _run_on(compiler: str, closed: Any, arguments: Sequence[Any]) -> tuple[list[Any], float]:
    token = _forced.set(compiler)
    try:
        function = jax.jit(lambda *args: core.jaxpr_as_fun(closed)(*args)).lower(*arguments).compile()
    finally:
        _forced.reset(token)
    results = jax.block_until_ready(function(*arguments))
    seconds = timeit.timeit(lambda: jax.block_until_ready(function(*arguments)), number=1)
    return [np.asarray(jax.random.key_data(x) if is_key(x.dtype) else x) for x in results], seconds


def _difference(ours: Any, theirs: Any) -> float:
    if ours.dtype == jax.dtypes.float0:
        return 0.0
    ours, theirs = (
        x.astype(np.result_type(np.float64, np.complex64 if x.dtype.kind == "c" else bool)) for x in (ours, theirs)
    )
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0) or 1.0
    return float(
        np.nan_to_num(np.abs(ours[differs] - theirs[differs]), nan=np.inf, posinf=np.inf).max(initial=0) / scale
    )


def _check(record: Record, closed: Any, constants: int, arguments: Sequence[Any]) -> None:
    if len(arguments) != constants + len(closed.in_avals):
        record.reason = "not checked, since it changes a ref"
        return
    (ours, our_time), (theirs, their_time) = (_run_on(each, closed, arguments[constants:]) for each in ("ramie", "xla"))
    record.difference = max(map(_difference, ours, theirs), default=0.0)
    record.call_seconds = our_time, their_time
    if record.difference > _SUSPICIOUS_DIFFERENCE:
        warnings.warn(f"Ramie and XLA differ by {record.difference:.1e} on {record.name}", stacklevel=1)


def install(strict: bool, check: bool) -> None:
    from ramie.jax import _private

    disable()
    _report.forget()
    _hooks.enter_context(_private.hooked(lambda request: _offer(request, strict, check)))
    _hooks.callback(jax.clear_caches)
    jax.clear_caches()


@functools.cache
def _require_working_version() -> None:
    """The trial has a process of its own, since the program may have yet to configure JAX, and a mismatch may crash."""
    if jax.__version__ in _TESTED_VERSIONS:
        return
    trial = subprocess.run([sys.executable, "-m", "ramie.jax._trial"], capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        raise _core.Error(
            f"ramie.jax does not work with JAX {jax.__version__}. It is tested with {' and '.join(_TESTED_VERSIONS)}. "
            f"A small program ended with:\n{trial.stderr[-2000:]}"
        )


def enable(*, strict: bool = False, check: bool = False) -> None:
    """From now on Ramie compiles JAX's computations for the CPU, those that were compiled before too.

    One that it cannot take stays XLA's or, if `strict`, is an error. With `check`, the first call of each also runs on
    XLA, and the report has the difference and both times.
    """
    _require_working_version()
    install(strict, check)


def disable() -> None:
    """Gives all computations back to XLA, but for those that were compiled ahead of time."""
    _hooks.close()
