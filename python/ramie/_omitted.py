"""The error for a name that JAX has and Ramie lacks."""

from collections.abc import Callable
from typing import NoReturn

_INSTEAD = {
    "core": "jit(f).lower(...) shows a program",
    "extend": "pure_callback and custom_jvp add an operation",
    "float0": "an integer's tangent is a zero of its own dtype",
    "fromfile": "use asarray of NumPy's",
    "fromiter": "use asarray of NumPy's",
    "profiler": "use ramie.profile",
    "funm": "use eig, expm or sqrtm",
}


def explain_missing(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def missing(name: str) -> NoReturn:
        hint = _INSTEAD.get(name, "pure_callback can call NumPy or SciPy in its place")
        raise AttributeError(
            f"module {module!r} has no attribute {name!r}. If JAX has it, Ramie leaves it out: {hint}. "
            'See "What is left out" in docs/python.md'
        )

    return missing
