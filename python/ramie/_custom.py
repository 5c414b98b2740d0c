"""Functions with derivatives of their own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import Any, TypeAlias

from ramie import _core, tree
from ramie.numpy import zeros_like

Function: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class CustomVJPPrimal:
    """An argument, which Ramie always takes to have a derivative."""

    value: Any
    perturbed: bool = True


class SymbolicZero:
    """For a rule to test its tangents against. None of Ramie's is one."""


class _Custom:
    def __init__(
        self, fun: Function, nondiff_argnums: Sequence[int] = (), nondiff_argnames: Sequence[str] = ()
    ) -> None:
        functools.update_wrapper(self, fun, updated=())
        self.fun = fun
        self.nondiff_argnums = sorted(
            {*nondiff_argnums, *(list(inspect.signature(fun).parameters).index(name) for name in nondiff_argnames)}
        )

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            signature = inspect.signature(self.fun)
        except ValueError:  # A built-in function has no signature, and no keywords.
            pass
        else:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, {name: kwargs[name] for name in bound.kwargs if name in kwargs}
        if kwargs:
            raise _core.Error(
                f"a function with a custom derivative takes only positional parameters, not {sorted(kwargs)}"
            )

        def with_all(f: Function) -> Function:
            def merged(*traced: Any) -> Any:
                remaining = iter(traced)
                return f(*(arg if i in self.nondiff_argnums else next(remaining) for i, arg in enumerate(args)))

            return merged

        fixed = [args[i] for i in self.nondiff_argnums]
        return self._call(with_all, fixed, tuple(arg for i, arg in enumerate(args) if i not in self.nondiff_argnums))

    def _call(self, with_all: Callable[[Function], Function], fixed: list[Any], args: tuple[Any, ...]) -> Any:
        """`with_all` turns a function of all the arguments into one of `args`, those that are not `fixed`."""
        raise NotImplementedError


class custom_jvp(_Custom):
    """A function whose derivative, in both modes, is the rule given to `defjvp`."""

    _rule: Function | None = None

    def defjvp(self, jvp: Function, symbolic_zeros: bool = False) -> Function:
        """Sets the rule: from (nondiff arguments..., primals, tangents) to (result, tangent).

        With `symbolic_zeros` too, a tangent that is zero comes as an array.
        """
        self._rule = jvp
        return jvp

    def defjvps(self, *jvps: Function | None) -> None:
        """Sets a rule for each argument, or None: from (its tangent, the result, all the arguments) to a tangent."""
        if self.nondiff_argnums:
            raise _core.Error("defjvps cannot be used with nondiff_argnums")

        def rule(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
            result = self(*primals)
            terms = [jvp(t, result, *primals) for jvp, t in zip(jvps, tangents, strict=False) if jvp]
            return result, tree.map(lambda y, *each: sum(each, zeros_like(y)), result, *terms)

        self.defjvp(rule)

    def _call(self, with_all: Callable[[Function], Function], fixed: list[Any], args: tuple[Any, ...]) -> Any:
        if self._rule is None:
            raise AttributeError("a custom_jvp function needs a rule; give it one with defjvp")
        return _core.call_with_jvp(with_all(self.fun), functools.partial(self._rule, *fixed), args)


class custom_vjp(_Custom):
    """A function whose reverse-mode derivative is the pair of functions given to `defvjp`."""

    _rules: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function, symbolic_zeros: bool = False, optimize_remat: bool = False) -> None:
        """`fwd` gives (result, residuals). `bwd(nondiff arguments..., residuals, cotangent)` gives the cotangents.

        With `symbolic_zeros`, `fwd` is given a `CustomVJPPrimal` for each array.
        """

        def on_primals(*args: Any) -> Any:
            return fwd(
                *(arg if i in self.nondiff_argnums else tree.map(CustomVJPPrimal, arg) for i, arg in enumerate(args))
            )

        self._rules = on_primals if symbolic_zeros else fwd, bwd

    def _call(self, with_all: Callable[[Function], Function], fixed: list[Any], args: tuple[Any, ...]) -> Any:
        if self._rules is None:
            raise AttributeError("a custom_vjp function needs its rules; give them with defvjp")
        fwd, bwd = self._rules

        def or_zeros(cotangent: Any, primal: Any) -> Any:
            return tree.map(zeros_like, primal) if cotangent is None else cotangent

        def backward(residuals: Any, cotangent: Any) -> Any:
            given = bwd(*fixed, residuals, cotangent)
            if not isinstance(given, tuple | list) or len(given) != len(args):
                return given  # The core says what is wrong with it.
            return tree.map(or_zeros, tuple(given), args, is_leaf=lambda x: x is None)

        return _core.call_with_vjp(with_all(self.fun), with_all(fwd), backward, args)


def custom_gradient(fun: Callable[..., Any]) -> Any:
    """A `custom_vjp` from a function that returns its result, and the function from that one's cotangent to its own."""
    wrapped = custom_vjp(lambda *args: fun(*args)[0])

    def backward(args: tuple[Any, ...], cotangent: Any) -> Any:
        cotangents = fun(*args)[1](cotangent)
        return cotangents if isinstance(cotangents, tuple) and len(cotangents) == len(args) else (cotangents,)

    wrapped.defvjp(lambda *args: (fun(*args)[0], args), backward)
    return wrapped
