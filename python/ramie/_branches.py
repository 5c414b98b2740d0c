"""Python's own branches on traced values."""

import functools
from collections.abc import Callable
from typing import Any

from ramie import _core


def trace_branches(f: Callable[..., Any], max_paths: int = 64) -> Callable[..., Any]:
    """`f`, in which `if` may test traced values. It is called for each path, and each test becomes a `cond`."""

    @functools.wraps(f)
    def traced(*args: Any, **kwargs: Any) -> Any:
        return _core.trace_branches(lambda: f(*args, **kwargs), (), max_paths)

    return traced
