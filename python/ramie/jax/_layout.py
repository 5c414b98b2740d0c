"""The rules for primitives that move, pick, reduce and order elements."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ramie import _core, lax
from ramie import numpy as rnp
from ramie._autodiff import jvp, vjp
from ramie._core import Array
from ramie._vmap import vmap
from ramie.jax._importer import Context, Unsupported, dtype_of, is_key, rule

# These place a value or hint at something, on the one device that there is.
rule(
    "copy random_clone stage name sharding_constraint layout_constraint reshard relayout device_put pvary pin unpin "
    "optimization_barrier with_memory_space_constraint xla_metadata_value",
    ignoring="name layout context_mesh unconstrained_dims concrete_mesh dst_sharding dst_layout reduction_order "
    "devices srcs copy_semantics axes to memory_space xla_metadata_kvs",
)(lambda *operands: operands)
rule("tie")(lambda _, x: x)
rule("stop_gradient")(_core.stop_gradient)
rule("dce_sink", ignoring="prevent_mlir_dce")(lambda *operands: [])


@rule("empty empty2", ignoring="shape dtype memory_space")
def _empty(at: Context) -> Array:
    return rnp.zeros(at.result.shape, dtype_of(at.result))


@rule("iota")
def _iota(*, dtype: Any, shape: Any, dimension: int) -> Array:
    return lax.broadcasted_iota(dtype_of(dtype), shape, dimension)


@rule("broadcast_in_dim")
def _broadcast_in_dim(x: Array, *, shape: Any, broadcast_dimensions: Any) -> Array:
    if list(broadcast_dimensions) != sorted(broadcast_dimensions):
        return lax.broadcast_in_dim(x, shape, broadcast_dimensions)
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    return _core.broadcast_to(
        _core.reshape(x, [sizes.get(axis, 1) for axis in range(len(shape))]) if sizes else x, shape
    )


@rule("broadcast_to")
def _broadcast_to(x: Array, *, shape: Any) -> Array:
    return _core.broadcast_to(x, shape)


def _with_parameters(name: str, *parameters: str, function: Callable[..., Any] | None = None) -> None:
    """For a function of `lax` that takes the parameters by position, after the operands."""
    own = function or getattr(lax, name)
    rule(name, ignoring=" ".join(parameters))(
        lambda at, *operands: own(*operands, *(at.eqn.params[each] for each in parameters))
    )


_with_parameters("reshape", "new_sizes", "dimensions")
_with_parameters("squeeze", "dimensions")
_with_parameters("transpose", "permutation")
_with_parameters("rev", "dimensions")
_with_parameters("tile", "reps")
_with_parameters("pad", "padding_config")
_with_parameters("split", "sizes", "axis")
_with_parameters("unstack", "axis")
_with_parameters("slice", "start_indices", "limit_indices", "strides")
for _name in ("cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp"):
    _with_parameters(_name, "axis", "reverse")
for _name in ("reduce_sum", "reduce_prod", "reduce_xor"):
    _with_parameters(_name, "axes")


@rule("concatenate")
def _concatenate(*operands: Array, dimension: int) -> Array:
    return _core.concatenate(operands, dimension)


@rule("stack")
def _stack(*operands: Array, axis: int) -> Array:
    return _core.stack(operands, axis)


@rule("dynamic_slice")
def _dynamic_slice(x: Array, *starts: Array, slice_sizes: Any) -> Array:
    return lax.dynamic_slice(x, starts, slice_sizes, allow_negative_indices=False)


@rule("dynamic_update_slice")
def _dynamic_update_slice(x: Array, update: Array, *starts: Array) -> Array:
    return lax.dynamic_update_slice(x, update, starts, allow_negative_indices=False)


def _mode(mode: Any, if_promised: str) -> str:
    """A promise that is broken gives what it does on XLA."""
    modes = {"CLIP": "clip", "FILL_OR_DROP": "fill", "PROMISE_IN_BOUNDS": if_promised}
    if mode.name not in modes:
        raise Unsupported(f"the mode {mode.name}")
    return modes[mode.name]


@rule("gather")
def _gather(
    at: Context, x: Array, starts: Array, *, dimension_numbers: Any, slice_sizes: Any, mode: Any, fill_value: Any
) -> Array:
    fill = None if is_key(at.result.dtype) or fill_value is None else rnp.asarray(fill_value, x.dtype)
    return lax.gather(x, starts, dimension_numbers, slice_sizes, mode=_mode(mode, "clip"), fill_value=fill)


def _block(at: Context, x: Array, updates: Array, numbers: Any) -> tuple[tuple[slice, ...], Array] | None:
    """A scatter to one known place within the array, as slices and their values, which need no indices."""
    starts = at.known(at.eqn.invars[1])
    if starts is None or at.eqn.invars[1].aval.ndim != 1 or numbers.operand_batching_dims:
        return None
    values = rnp.expand_dims(updates, numbers.inserted_window_dims)
    first = dict(zip(numbers.scatter_dims_to_operand_dims, starts, strict=True))
    slices = tuple(slice(first.get(axis, 0), first.get(axis, 0) + size) for axis, size in enumerate(values.shape))
    fits = all(each.start >= 0 and each.stop <= size for each, size in zip(slices, x.shape, strict=True))
    return (slices, values) if fits else None


def _scatter(function: Callable[..., Array], method: str) -> Callable[..., Array]:
    def scatter(at: Context, x: Array, starts: Array, updates: Array, *, dimension_numbers: Any, mode: Any) -> Any:
        if block := _block(at, x, updates, dimension_numbers):
            return getattr(x.at[block[0]], method)(block[1])
        return function(x, starts, updates, dimension_numbers, mode=_mode(mode, "fill"))

    return scatter


for _name, _method in {"add": "add", "sub": "subtract", "mul": "multiply", "min": "min", "max": "max"}.items():
    rule(f"scatter-{_name}", ignoring="update_jaxpr update_consts")(_scatter(getattr(lax, f"scatter_{_name}"), _method))


@rule("scatter")
def _overwrite(
    at: Context,
    x: Array,
    starts: Array,
    updates: Array,
    *,
    dimension_numbers: Any,
    mode: Any,
    update_jaxpr: Any,
    update_consts: Any,
) -> Array:
    if update_jaxpr is None or update_jaxpr.outvars == update_jaxpr.invars[1:]:
        return _scatter(lax.scatter, "set")(at, x, starts, updates, dimension_numbers=dimension_numbers, mode=mode)
    used = [*update_jaxpr.outvars, *(atom for eqn in update_jaxpr.eqns for atom in eqn.invars)]
    if update_consts or any(atom is update_jaxpr.invars[1] for atom in used):
        raise Unsupported("a scatter with a function of its own")

    def apply(all_of: Array) -> Any:
        return vmap(lambda old: at.run(update_jaxpr, old, old)[0])(all_of.ravel()).reshape(x.shape)

    return lax.scatter_apply(x, starts, apply, dimension_numbers, update_shape=updates.shape, mode=_mode(mode, "fill"))


def _extreme(dtype: Any, is_high: bool) -> Array:
    if dtype.kind in "iu":
        return rnp.asarray(rnp.iinfo(dtype).max if is_high else rnp.iinfo(dtype).min, dtype)
    return rnp.asarray(is_high if dtype.kind == "b" else rnp.inf if is_high else -rnp.inf, dtype)


@rule("reduce_max")
def _reduce_max(x: Array, *, axes: Any) -> Array:
    return _core.max(x, axes, False, None, None if x.size else _extreme(x.dtype, False))


@rule("reduce_min")
def _reduce_min(x: Array, *, axes: Any) -> Array:
    return _core.min(x, axes, False, None, None if x.size else _extreme(x.dtype, True))


@rule("reduce_or")
def _reduce_or(x: Array, *, axes: Any) -> Array:
    return rnp.any(x, axes) if x.dtype == bool else lax.reduce_or(x, axes)


@rule("reduce_and")
def _reduce_and(x: Array, *, axes: Any) -> Array:
    return rnp.all(x, axes) if x.dtype == bool else lax.reduce_and(x, axes)


@rule("argmax", ignoring="index_dtype")
def _argmax(x: Array, *, axes: Any) -> Array:
    return _core.argmax(x, axes[0], False)


@rule("argmin", ignoring="index_dtype")
def _argmin(x: Array, *, axes: Any) -> Array:
    return _core.argmin(x, axes[0], False)


def _halves(at: Context, operands: Sequence[Array], jaxpr: Any) -> tuple[list[Array], list[Array], Callable[..., Any]]:
    """The arrays of a general reduction, its identities, and its function."""
    count = len(operands) // 2
    return list(operands[:count]), list(operands[count:]), lambda left, right: at.run(jaxpr, *left, *right)


@rule("reduce", ignoring="computation")
def _reduce(at: Context, *operands: Array, jaxpr: Any, dimensions: Any) -> Any:
    return lax.reduce(*_halves(at, operands, jaxpr), dimensions)


_WINDOW = ("window_dimensions", "window_strides", "padding", "base_dilation", "window_dilation")


def _pool(at: Context, kind: str, x: Array) -> Any:
    start = rnp.zeros((), x.dtype) if kind == "add" else _extreme(x.dtype, kind == "min")
    window = [at.eqn.params.get(each) for each in _WINDOW]
    return lax.reduce_window(x, start, getattr(lax, kind), *window)


for _name, _kind in (("sum", "add"), ("max", "max"), ("min", "min")):
    rule(f"reduce_window_{_name}", ignoring=" ".join(_WINDOW))(lambda at, x, kind=_kind: _pool(at, kind, x))


@rule("reduce_window", ignoring=" ".join(_WINDOW))
def _reduce_window(at: Context, *operands: Array, jaxpr: Any, consts: Any) -> Any:
    if consts:
        raise Unsupported("reduce_window with a function that has constants")
    return lax.reduce_window(*_halves(at, operands, jaxpr), *(at.eqn.params[each] for each in _WINDOW))


def _selection(at: Context, select_prim: Any) -> Callable[[Array], Any]:
    if {*at.eqn.params.get("base_dilation", ()), *at.eqn.params.get("window_dilation", ())} - {1}:
        raise Unsupported("the derivative of pooling with dilation")
    return functools.partial(_pool, at, {"ge": "max", "le": "min"}[select_prim.name])


@rule("select_and_scatter_add", ignoring=" ".join(_WINDOW))
def _pool_cotangent(at: Context, cotangent: Array, x: Array, *, select_prim: Any) -> Any:
    return vjp(_selection(at, select_prim), x)[1](cotangent)


@rule("select_and_gather_add", ignoring=" ".join(_WINDOW))
def _pool_tangent(at: Context, tangent: Array, x: Array, *, select_prim: Any) -> Any:
    return jvp(_selection(at, select_prim), (x,), (tangent,))[1]


@rule("sort", ignoring="is_stable")
def _sort(*operands: Array, dimension: int, num_keys: int) -> Any:
    return lax.sort(operands, dimension, num_keys=num_keys)


@rule("top_k", ignoring="is_stable")
def _top_k(x: Array, *, k: int, axis: int = -1) -> tuple[Array, Array]:
    if not rnp.issubdtype(x.dtype, rnp.floating):
        return lax.top_k(x, k, axis=axis)
    # XLA orders floats by their bits, so -0 is below 0, and a NaN with its sign set is below all.
    bits = lax.bitcast_convert_type(x, f"int{8 * x.dtype.itemsize}")
    places = lax.top_k(rnp.where(bits < 0, bits ^ rnp.iinfo(bits.dtype).max, bits), k, axis=axis)[1]
    return rnp.take_along_axis(x, places, axis), places


@rule("approx_top_k", ignoring="k recall_target reduction_input_size_override aggregate_to_topk")
def _approx_top_k(at: Context, x: Array, *, is_max_k: bool, reduction_dimension: int) -> tuple[Array, Array]:
    exact = lax.approx_max_k if is_max_k else lax.approx_min_k
    return exact(x, at.result.shape[reduction_dimension], reduction_dimension)
