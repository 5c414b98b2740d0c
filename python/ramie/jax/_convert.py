"""A JAX function as a Ramie function."""

import functools
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ramie import _core, _dtypes, tree
from ramie._core import Array
from ramie._custom import custom_vjp
from ramie._jit import ShapeDtypeStruct
from ramie.jax import _arithmetic, _control_flow, _layout  # noqa: F401 - They fill the table.
from ramie.jax._importer import Importer, from_jax, is_key


def _eager_form(eqn: Any) -> Any:
    """Where running a primitive eagerly only compiles it, nothing public tells what it is made of."""
    if getattr(eqn.primitive.impl, "args", ()) != (eqn.primitive,):
        return functools.partial(eqn.primitive.impl, **eqn.params)
    from ramie.jax import _private

    return _private.expansion(eqn)


def _leaf(x: Any) -> Array:
    if isinstance(x, jax.Array) and is_key(x.dtype):
        return _core.bitcast(from_jax(x, x), _dtypes.KEY)
    return _core.to_array(x)


def _type_of(x: Array | ShapeDtypeStruct) -> Any:
    if x.dtype is _dtypes.KEY:
        return jax.ShapeDtypeStruct(x.shape, jax.eval_shape(lambda: jax.random.key(0, impl="threefry2x32")).dtype)
    if jax.dtypes.canonicalize_dtype(x.dtype) != x.dtype:
        raise _core.Error(f"JAX would narrow an argument of {x.dtype}; set jax_enable_x64, or convert it")
    return jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type)


def _imported(f: Callable[..., Any], *leaves: Array) -> tuple[list[Array], Any]:
    closed, shapes = jax.make_jaxpr(f, return_shape=True)(*map(_type_of, leaves))
    words = [_core.bitcast(x, np.uint64) if x.dtype is _dtypes.KEY else x.astype(x.dtype) for x in leaves]
    results = Importer(_eager_form)(closed, *words)
    typed = zip(results, closed.out_avals, strict=True)
    return [_core.bitcast(y, _dtypes.KEY) if is_key(aval.dtype) else y for y, aval in typed], jax.tree.structure(shapes)


def _differentiable(f: Callable[..., Any], *leaves: Array) -> Any:
    """Its derivative is JAX's own, which knows the custom rules that the import leaves behind."""
    structures = []

    def primal(*xs: Array) -> list[Array]:
        results, structure = _imported(f, *xs)
        structures.append(structure)
        return results

    def pull_back(*both: Any) -> list[Any]:
        results, pull = jax.vjp(lambda *xs: jax.tree.leaves(f(*xs)), *both[: len(leaves)])
        cotangents = [
            given if jax.dtypes.issubdtype(y.dtype, np.inexact) else np.zeros(y.shape, jax.dtypes.float0)
            for y, given in zip(results, both[len(leaves) :], strict=True)
        ]
        return [None if x.dtype == jax.dtypes.float0 else x for x in pull(cotangents)]

    function = custom_vjp(primal)
    function.defvjp(
        lambda *xs: (function(*xs), xs), lambda xs, cotangents: _differentiable(pull_back, *xs, *cotangents)
    )
    results = function(*leaves)
    return jax.tree.unflatten(structures[0], results)


def convert(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, which is written with JAX, as a function of Ramie's arrays in JAX's trees.

    `jit`, `vmap`, `grad` and `export` can take it. For forward mode, apply `jax.jvp` before converting.
    """

    @functools.wraps(f, updated=())
    def converted(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = jax.tree.flatten((args, kwargs))

        def flat(*xs: Any) -> Any:
            positional, named = jax.tree.unflatten(structure, xs)
            return f(*positional, **named)

        return _differentiable(flat, *map(_leaf, leaves))

    return converted


def _by_path(values: Any) -> Any:
    named: dict[str, Any] = OrderedDict()
    for path, x in jax.tree.leaves_with_path(values):
        if not path:
            return x
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        named[f"{name}.{len(named)}" if name in named else name] = x
    return named


def with_plain_trees(f: Callable[..., Any], args: Sequence[Any]) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """`f` and its arguments for Ramie, which need not know JAX's kinds of node. The leaves keep their paths."""
    static = {i % len(args) for i in f._jit_info.static_argnums if -len(args) <= i < len(args)}  # type: ignore[attr-defined]
    traced = tuple(None if i in static else x for i, x in enumerate(args))
    structure = jax.tree.structure(traced)

    def whole(*given: Any) -> Any:
        return f(*(args[i] if i in static else x for i, x in enumerate(given)))

    def plain(*given: Any) -> Any:
        result = convert(whole)(*jax.tree.unflatten(structure, tree.leaves(given)))
        return tuple(map(_by_path, result)) if type(result) in (tuple, list) else _by_path(result)

    def like(x: Any) -> Any:
        aval = x if isinstance(x, jax.ShapeDtypeStruct) else jax.typeof(x)
        if aval.weak_type and not aval.shape and aval.dtype.itemsize <= 4:
            return np.zeros((), aval.dtype).item()
        return ShapeDtypeStruct(aval.shape, _dtypes.KEY if is_key(aval.dtype) else aval.dtype)

    return plain, tuple(_by_path(jax.tree.map(like, each)) for each in traced)
