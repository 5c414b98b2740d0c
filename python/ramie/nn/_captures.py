"""What a function reads that is not among its arguments."""

import contextlib
import functools
import types
from collections.abc import Iterator
from typing import Any


def closed_over(f: Any) -> Iterator[Any]:
    """What a callable holds, one level deep."""
    if isinstance(f, functools.partial):
        yield from (f.func, *f.args, *f.keywords.values())
    elif isinstance(f, types.MethodType):
        yield f.__self__
    elif isinstance(f, types.FunctionType):
        yield from (*(f.__defaults__ or ()), *(f.__kwdefaults__ or {}).values())
        for cell in f.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is not yet bound.
                yield cell.cell_contents
    elif not isinstance(f, type):
        yield from getattr(f, "__dict__", {}).values()


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> tuple[str, ...]:
    inner = (name for each in code.co_consts if isinstance(each, types.CodeType) for name in _names_in(each))
    return tuple(dict.fromkeys((*code.co_names, *inner)))


def named_by(f: Any) -> Iterator[Any]:
    """What `f` closes over or names as a global, and what the functions of its own file among those do in turn."""
    pending, seen = [f], {id(f)}
    for each in pending:
        is_function = isinstance(each, types.FunctionType)
        for x in (*closed_over(each), *(map(each.__globals__.get, _names_in(each.__code__)) if is_function else ())):
            if isinstance(x, types.FunctionType) and x.__module__ == f.__module__ and id(x) not in seen:
                seen.add(id(x))
                pending.append(x)
            yield x
