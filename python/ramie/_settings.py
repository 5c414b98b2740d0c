"""Settings as `with` blocks and decorators. Like `config.update`, they hold for all threads."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ramie import config

F = TypeVar("F")


def _block(name: str, doc: str) -> Callable[..., Any]:
    @contextlib.contextmanager
    def within(value: Any = True) -> Iterator[None]:
        before = config.read(name)
        config.update(name, value)
        try:
            yield
        finally:
            config.update(name, before)

    within.__name__, within.__doc__ = name, doc
    return within


debug_nans = _block("debug_nans", "Meanwhile, the operation that makes a NaN raises.")
disable_jit = _block("disable_jit", "Meanwhile, `jit`, loops and branches call their functions as plain Python.")
enable_x64 = _block("enable_x64", "Meanwhile, the default dtypes are 64 bits wide.")
default_matmul_precision = _block(
    "default_matmul_precision", "Meanwhile, a GPU may multiply float32 at that precision."
)


@contextlib.contextmanager
def named_scope(name: str) -> Iterator[None]:
    """In JAX it names operations for a profile. Ramie names them by their lines, so this changes nothing."""
    yield


def named_call(fun: F, *, name: str | None = None) -> F:
    """The function itself, as for `named_scope`."""
    return fun
