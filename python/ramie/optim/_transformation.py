"""Gradient transformations, and those that are made of others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from ramie import _core, tree
from ramie._arguments import is_module
from ramie._core import Array, Filter, Optimizer, Role
from ramie._jit import eval_shape

T = TypeVar("T")
Named: TypeAlias = dict[str, Array]


class GradientTransformation(NamedTuple):
    """`init(params)` gives a state, and `update(grads, state, params=None)` the updates and the next state.

    They take any tree, and of a module the parameters that are not frozen. A built-in one's state is a dict of arrays.
    Inside another transformation, one of your own sees each tree as a dict of arrays by path.
    """

    init: Callable[..., Any]
    update: Callable[..., Any]


@dataclass(frozen=True)
class _BuiltIn:
    core: Optimizer

    def init(self, params: Any) -> Any:
        return _core.init_optimizer(self.core, params)

    def update(self, updates: Any, state: Named, params: Any = None) -> Any:
        if not isinstance(state, dict):
            raise _core.Error(f"update takes the gradients and then the state that init gave, not {state!r:.80}")
        return _core.update_optimizer(self.core, updates, state, params)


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


def as_mask(mask: Any) -> _core.ParamMask:
    """From a filter, a prefix of the tree with bools for leaves, or a function of the tree that gives one."""

    def chooses(path: str, x: Array) -> bool:
        if isinstance(mask, Filter):
            return mask.matches(Role.param, "params", path)
        flags, structure = tree.flatten(mask({path: x}) if callable(mask) and not is_module(mask) else mask)
        for prefix, flag in zip(structure._paths(), flags, strict=True):
            if isinstance(flag, bool) and (not prefix or f"{path}.".startswith(f"{prefix}.")):
                return flag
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
    """The parameters plus their updates, each in its own dtype. A variable that is frozen, or has no update, is kept."""
    return cast(T, _core.apply_updates(params, updates))


def global_norm(updates: Any) -> Array:
    """The Euclidean norm of all a tree's elements."""
    return _core.global_norm(updates)
