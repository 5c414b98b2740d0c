"""Gradient transformations, and those that are made of others."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ramie import _core, tree
from ramie._arguments import is_module
from ramie._core import Array, Filter, Optimizer, Role
from ramie._jit import eval_shape
from ramie.nn._filters import as_filter

T = TypeVar("T")
Named: TypeAlias = dict[str, Array]

# The core sees only arrays by path, but a mask that is a function takes the tree that the running call was given.
_whole_tree: ContextVar[Any] = ContextVar("whole_tree")


class GradientTransformation(NamedTuple):
    """`init(params)` gives a state, and `update(grads, state, params=None)` the updates and the next state.

    They take any tree, and of a module the parameters that are not frozen. A built-in one's state is a dict of arrays.
    Inside another transformation, one of your own sees each tree as a dict of arrays by path.
    """

    init: Callable[..., Any]
    update: Callable[..., Any]


def _on_tree(whole: Any, call: Callable[..., Any], *args: Any) -> Any:
    token = _whole_tree.set((whole, {}))
    try:
        return call(*args)
    finally:
        _whole_tree.reset(token)


@dataclass(frozen=True)
class _BuiltIn:
    core: Optimizer

    def init(self, params: Any) -> Any:
        return _on_tree(params, _core.init_optimizer, self.core, params)

    def update(self, updates: Any, state: Named, params: Any = None) -> Any:
        if not isinstance(state, dict):
            raise _core.Error(f"update takes the gradients and then the state that init gave, not {state!r:.80}")
        whole = updates if params is None else params
        return _on_tree(whole, _core.update_optimizer, self.core, updates, state, params)


def from_core(core: Optimizer) -> GradientTransformation:
    both = _BuiltIn(core)
    return GradientTransformation(both.init, both.update)


def _by_path(arrays: Any) -> Named:
    return cast(Named, _core.chosen_arrays(arrays, ~Filter()))


def _to_core(given: GradientTransformation) -> Optimizer:
    if not isinstance(given, GradientTransformation):
        raise _core.Error(f"expected a GradientTransformation, not {given!r:.80}")
    owner = getattr(given.init, "__self__", None)
    if isinstance(owner, _BuiltIn) and given.update == owner.update:
        return owner.core

    def update(updates: Named, state: Named, params: Named) -> tuple[Named, Named]:
        structure = tree.structure(eval_shape(given.init, params or updates))
        updates, own = given.update(
            updates, structure.unflatten(state[path] for path in structure._paths()), params or None
        )
        return _by_path(updates), _by_path(own)

    return Optimizer(lambda params: _by_path(given.init(params)), update)


def _flags(mask: Any) -> dict[str, Any]:
    """By path. They are worked out once a call."""
    whole, known = _whole_tree.get()
    if id(mask) not in known:
        flags, structure = tree.flatten(mask(whole) if callable(mask) and not is_module(mask) else mask)
        known[id(mask)] = dict(zip(structure._paths(), flags, strict=True))
    return cast(dict[str, Any], known[id(mask)])


def as_mask(mask: Any) -> _core.ParamMask:
    """From a filter, a prefix of the tree with bools for leaves, or a function of the tree that gives one."""
    if any(isinstance(x, Filter | type) for x in (mask if isinstance(mask, list) else [mask])):
        chosen = as_filter(mask)
        return _core.ParamMask(lambda path, x: chosen._matches(Role.param, "params", path))

    def chooses(path: str, x: Array) -> bool:
        flags, keys = _flags(mask), path.split(".")
        for prefix in (".".join(keys[:length]) for length in range(len(keys) + 1)):
            if isinstance(flags.get(prefix), bool | np.bool_):
                return bool(flags[prefix])
        raise _core.Error(f"the mask has no bool for {path}; to choose by pattern, give nn.path(...)")

    return _core.ParamMask(chooses)


def chain(*stages: GradientTransformation) -> GradientTransformation:
    """Each in turn."""
    return from_core(_core.chain([_to_core(stage) for stage in stages]))


def masked(inner: GradientTransformation, mask: Any) -> GradientTransformation:
    """`inner` on the chosen parameters. The updates of the others pass unchanged.

    The mask is a filter such as `nn.path("*.weight")`, a prefix of the tree with bools for leaves, or a function from
    a tree to such a one. It is an error if it chooses none.
    """
    return from_core(_core.masked(_to_core(inner), as_mask(mask)))


def MultiSteps(opt: GradientTransformation, every_k_schedule: int) -> GradientTransformation:
    """Averages the gradients of so many calls and then applies `opt`. The calls between give zeros."""
    return from_core(_core.multi_steps(_to_core(opt), every_k_schedule))


def apply_if_finite(inner: GradientTransformation, max_consecutive_errors: int) -> GradientTransformation:
    """Skips a step whose gradients are not all finite, unless more than so many in a row were skipped."""
    return from_core(_core.apply_if_finite(_to_core(inner), max_consecutive_errors))


def with_master_weights(inner: GradientTransformation) -> GradientTransformation:
    """For parameters stored in a half type: `inner` trains float32 copies in the state, which the parameters follow."""
    return from_core(_core.with_master_weights(_to_core(inner)))


def apply_updates(params: T, updates: Any) -> T:
    """The parameters plus their updates, each in its own dtype. What is frozen, or has no update, is kept."""
    return cast(T, _core.apply_updates(params, updates))


def global_norm(updates: Any) -> Array:
    """The Euclidean norm of all a tree's elements."""
    return cast(Array, _core.global_norm(updates))
