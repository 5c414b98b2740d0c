"""The rules for calls, loops, branches and callbacks."""

import functools
from typing import Any

import jax
import numpy as np

from ramie import _core, _dtypes
from ramie._callback import io_callback, pure_callback
from ramie._core import Array
from ramie._jit import ShapeDtypeStruct
from ramie.jax._importer import Context, Unsupported, dtype_of, is_key, rule, to_jax


@rule(
    "jit call closed_call eval_jaxpr composite xla_metadata_call custom_jvp_call custom_vjp_call",
    ignoring="name version attributes inline keep_unused donated_invars ctx_mesh in_shardings out_shardings "
    "in_layouts out_layouts compiler_options_kvs xla_metadata ad_metadata "
    "num_consts symbolic_zeros jvp_jaxpr_fun fwd_jaxpr_thunk bwd out_trees",
)
def _call(at: Context, *operands: Array, jaxpr: Any = None, call_jaxpr: Any = None) -> list[Array]:
    return at.run(call_jaxpr if jaxpr is None else jaxpr, *operands)


@rule("remat2", ignoring="policy")
def _checkpoint(at: Context, *operands: Array, jaxpr: Any, differentiated: bool, prevent_cse: Any) -> list[Array]:
    repeats = differentiated and np.any(prevent_cse)
    return at.run(jaxpr, *(_core.behind_barrier(operands) if repeats and operands else operands))


@rule("shard_map", ignoring="in_specs out_specs check_vma manual_axes newly_manual_axes debug_info")
def _shard_map(at: Context, *operands: Array, jaxpr: Any, mesh: Any) -> list[Array]:
    if mesh.size > 1:
        raise Unsupported("shard_map over several devices")
    return at.run(jaxpr, *operands)


@rule("psum psum_invariant pmax pmin", ignoring="axis_index_groups")
def _among_one(*operands: Array, axes: Any) -> tuple[Array, ...]:
    return operands  # Over a positional axis the result has another shape, which is refused.


rule("axis_index", ignoring="axis_name")(lambda: _core.to_array(0))


@rule("platform_index")
def _platform_index(*, platforms: Any) -> Array:
    return _core.to_array(_cpu_branch(platforms))


def _cpu_branch(platforms: Any) -> int:
    """None is the default, and comes last."""
    for i, names in enumerate(platforms):
        if names is None or "cpu" in names:
            return i
    raise Unsupported("platform_dependent with no branch for the CPU")


@rule("cond")
def _cond(at: Context, index: Array, *operands: Array, branches: Any, branches_platforms: Any = None) -> Any:
    if branches_platforms is not None:
        return at.run(branches[_cpu_branch(branches_platforms)], *operands)
    return _core.switch(index, tuple(functools.partial(at.run, branch) for branch in branches), operands)


@rule("while")
def _while(
    at: Context, *operands: Array, cond_jaxpr: Any, body_jaxpr: Any, cond_nconsts: int, body_nconsts: int
) -> Any:
    first_carry = cond_nconsts + body_nconsts

    def holds(carry: list[Array]) -> Array:
        return at.run(cond_jaxpr, *operands[:cond_nconsts], *carry)[0]

    def step(carry: list[Array]) -> list[Array]:
        return at.run(body_jaxpr, *operands[cond_nconsts:first_carry], *carry)

    if not cond_jaxpr.out_avals[0].shape:
        return _core.while_loop(holds, step, list(operands[first_carry:]), None)

    # Under vmap each element has a condition of its own, and keeps its carry once that has failed.
    def step_some(carry: list[Array]) -> list[Array]:
        going = holds(carry)
        return [
            _core.where(going.reshape(going.shape + (1,) * (old.ndim - going.ndim)), new, old)
            for new, old in zip(step(carry), carry, strict=True)
        ]

    return _core.while_loop(lambda carry: holds(carry).any(), step_some, list(operands[first_carry:]), None)


@rule("scan", ignoring="unroll ft_out linear")
def _scan(
    at: Context,
    *operands: Array,
    jaxpr: Any,
    length: int,
    reverse: bool,
    num_consts: int = 0,
    num_carry: int = 0,
    ft_in: Any = None,
) -> list[Array]:
    if ft_in is not None:
        num_consts, num_carry, _ = (len(list(part)) for part in ft_in.update(operands).unpack())

    def step(carry: list[Array], xs: list[Array]) -> tuple[list[Array], list[Array]]:
        results = at.run(jaxpr, *operands[:num_consts], *carry, *xs)
        return results[:num_carry], results[num_carry:]

    rest = list(operands[num_consts:])
    carry, ys = _core.scan(step, (rest[:num_carry], rest[num_carry:]), length, reverse)
    return [*carry, *ys]


def _call_back(at: Context, *operands: Array) -> Any:
    run = at.eqn.params.get("callback") or functools.partial(at.eqn.primitive.impl, **at.eqn.params)
    given, declared = ([atom.aval for atom in atoms] for atoms in (at.eqn.invars, at.eqn.outvars))
    if any(is_key(aval.dtype) for aval in declared):
        raise Unsupported("a callback that gives keys")

    def call(*values: Any) -> list[Any]:
        results = [*map(np.asarray, run(*map(to_jax, values, given)) or ())]
        actual = [(x.shape, jax.dtypes.canonicalize_dtype(x.dtype)) for x in results]
        if actual != [(aval.shape, aval.dtype) for aval in declared]:
            raise RuntimeError(f"Incorrect output from a callback: expected {declared}, and got {actual}")
        return [_dtypes.from_numpy(x, dtype_of(aval)) for x, aval in zip(results, declared, strict=True)]

    like = [ShapeDtypeStruct(aval.shape, dtype_of(aval)) for aval in declared]
    return (io_callback if at.eqn.effects else pure_callback)(call, like, *operands)


rule(
    "pure_callback io_callback debug_callback debug_print",
    ignoring="callback result_avals vmap_method ordered effect partitioned fmt has_placeholders in_tree "
    "logging_record np_printoptions static_args",
)(_call_back)
