"""Derivatives, with JAX's arguments."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from ramie import _core, _dtypes, tree
from ramie._arguments import is_module
from ramie._jit import with_placeholders
from ramie.numpy import zeros_like
from ramie.tree_util import Partial, register_static

Function: TypeAlias = Callable[..., Any]
Argnums: TypeAlias = int | Sequence[int]


@register_static
@dataclass(frozen=True, eq=False)
class _Carried:
    """A leaf of an auxiliary result that is not an array, on its way through a transform."""

    value: Any


def _carrying(fun: Function, has_aux: bool) -> Function:
    def wrapped(*args: Any) -> Any:
        result = fun(*args)
        if not isinstance(result, tuple | list) or len(result) != 2:
            return result  # The core says what is wrong with it.
        return result[0], tree.map(lambda x: x if isinstance(x, _core.Array | _core.Buffer) else _Carried(x), result[1])

    return wrapped if has_aux else fun


def _delivered(aux: Any) -> Any:
    return tree.map(lambda x: x.value if isinstance(x, _Carried) else x, aux, is_leaf=lambda x: isinstance(x, _Carried))


def _partial(
    fun: Function, argnums: Argnums, has_aux: bool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Function, Any, Argnums]:
    """The function and the arguments to hand to a transform, which sees None for those that are not differentiated."""
    wanted = tuple(argnums) if isinstance(argnums, Sequence) else (operator.index(argnums),)
    chosen = [i in wanted or i - len(args) in wanted or is_module(arg) for i, arg in enumerate(args)]

    def merged(*traced: Any) -> Any:
        return fun(
            *(new if is_chosen else old for new, old, is_chosen in zip(traced, args, chosen, strict=True)), **kwargs
        )

    return (
        _carrying(merged, has_aux),
        tuple(arg if is_chosen else None for arg, is_chosen in zip(args, chosen, strict=True)),
        wanted,
    )


def value_and_grad(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False, allow_int: bool = False
) -> Function:
    """A function that gives both what `fun` returns, a scalar or with `has_aux` (scalar, aux), and its gradient."""

    @functools.wraps(fun, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        value, grads = _core.value_and_grad(
            *_partial(fun, argnums, has_aux, args, kwargs), has_aux, holomorphic, allow_int
        )
        return _delivered(value), grads if isinstance(argnums, Sequence) else grads[0]

    return differentiated


def grad(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False, allow_int: bool = False
) -> Function:
    """The gradient of `fun` by the arguments at `argnums`; with `has_aux`, (gradient, aux)."""
    both = value_and_grad(fun, argnums, has_aux, holomorphic, allow_int)

    @functools.wraps(fun, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, grads = both(*args, **kwargs)
        return (grads, value[1]) if has_aux else grads

    return gradient


def _with_aux_last(value: Any, derivative: Any, has_aux: bool) -> tuple[Any, ...]:
    return (value[0], derivative, _delivered(value[1])) if has_aux else (value, derivative)


def jvp(fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, its derivative along the tangents, and with `has_aux` the auxiliary result."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise _core.Error("jvp: the primals and the tangents must each be a tuple or a list")
    value, tangent = _core.jvp(_carrying(fun, has_aux), tuple(primals), tuple(tangents), has_aux)
    return _with_aux_last(value, tangent, has_aux)


def linearize(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, the function from their tangents to its own, and with `has_aux` the auxiliary result."""
    value, linear, residuals = _core.linearize(_carrying(fun, has_aux), primals, has_aux)
    return _with_aux_last(value, Partial(lambda saved, *tangents: linear(saved, tangents), residuals), has_aux)


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, the function from its cotangent to theirs, and with `has_aux` the auxiliary result."""
    value, transposed, residuals = _core.vjp(_carrying(fun, has_aux), primals, has_aux)
    return _with_aux_last(value, Partial(lambda saved, cotangent: transposed(saved, cotangent), residuals), has_aux)


def linear_transpose(fun: Function, *primals: Any) -> Function:
    """The transpose of a linear function. The primals give only the types of its arguments."""
    zeros = tree.map(zeros_like, with_placeholders(primals))
    if not all(_dtypes.is_inexact(x.dtype) for x in tree.leaves(zeros)):
        raise _core.Error("linear_transpose needs a function of floats or complex numbers")
    return cast(Function, vjp(fun, *zeros)[1])


def _jacobian(fun: Function, argnums: Argnums, has_aux: bool, *options: bool) -> Function:
    @functools.wraps(fun, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        value, rows = _core.jacobian(*_partial(fun, argnums, has_aux, args, kwargs), has_aux, *options)
        result = tree.structure(value[0] if has_aux else value)
        blocks = result.unflatten(row if isinstance(argnums, Sequence) else row[0] for row in rows)
        return (blocks, _delivered(value[1])) if has_aux else blocks

    return differentiated


def jacfwd(fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The Jacobian by forward mode: the result's tree, with the argument's tree at each leaf."""
    return _jacobian(fun, argnums, has_aux, holomorphic, False, False)


def jacrev(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False, allow_int: bool = False
) -> Function:
    """The Jacobian by reverse mode: the better choice when the result is smaller than the argument."""
    return _jacobian(fun, argnums, has_aux, holomorphic, allow_int, True)


jacobian = jacrev


def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The Jacobian of the Jacobian."""
    return jacfwd(jacrev(fun, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)
