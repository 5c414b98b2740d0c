"""`ramie.optim`'s optimisers as triples of `init(params)`, `update(step, grads, state)` and `get_params(state)`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ramie import numpy as rnp
from ramie import optim, tree
from ramie._core import Array

__all__ = [
    "Optimizer", "OptimizerState", "adagrad", "adam", "clip_grads", "constant", "exponential_decay",
    "inverse_time_decay", "l2_norm", "make_schedule", "momentum", "nesterov", "piecewise_constant", "polynomial_decay",
    "rmsprop", "rmsprop_momentum", "sgd",
]  # fmt: skip

Schedule = Callable[[Any], Any]


class OptimizerState(NamedTuple):
    params: Any
    moments: Any


class Optimizer(NamedTuple):
    init_fn: Callable[[Any], OptimizerState]
    update_fn: Callable[[Any, Any, OptimizerState], OptimizerState]
    params_fn: Callable[[OptimizerState], Any]


def _triple(step_size: Any, *parts: Any) -> Optimizer:
    """The parts give a step for a rate of 1."""
    size, rule = make_schedule(step_size), optim.chain(*parts)

    def update(i: Any, grads: Any, state: OptimizerState) -> OptimizerState:
        steps, moments = rule.update(grads, state.moments, state.params)
        return OptimizerState(tree.map(lambda x, dx: x + size(i) * dx, state.params, steps), moments)

    return Optimizer(lambda params: OptimizerState(params, rule.init(params)), update, lambda state: state.params)


def sgd(step_size: Any) -> Optimizer:
    """Plain gradient descent."""
    return _triple(step_size, optim.sgd(1.0))


def momentum(step_size: Any, mass: float) -> Optimizer:
    """With a velocity that keeps `mass` of itself."""
    return _triple(step_size, optim.sgd(1.0, momentum=mass))


def nesterov(step_size: Any, mass: float) -> Optimizer:
    """With Nesterov's momentum."""
    return _triple(step_size, optim.sgd(1.0, momentum=mass, nesterov=True))


def adam(step_size: Any, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8) -> Optimizer:
    """Kingma and Ba's."""
    return _triple(step_size, optim.adam(1.0, b1=b1, b2=b2, eps=eps))


def adagrad(step_size: Any, momentum: float = 0.9) -> Optimizer:
    """Divided by the root of all the squares so far, and then averaged."""
    return _triple(
        step_size, optim.adagrad(1.0, initial_accumulator_value=0, eps=0), optim.sgd(momentum - 1, momentum=momentum)
    )


def rmsprop(step_size: Any, gamma: float = 0.9, eps: float = 1e-8) -> Optimizer:
    """Divided by the root of a running mean of squares."""
    return _triple(step_size, optim.rmsprop(1.0, decay=gamma, eps=eps))


def rmsprop_momentum(step_size: Any, gamma: float = 0.9, eps: float = 1e-8, momentum: float = 0.9) -> Optimizer:
    """The same, with a velocity."""
    return _triple(step_size, optim.rmsprop(1.0, decay=gamma, eps=eps), optim.sgd(-1.0, momentum=momentum))


def constant(step_size: Any) -> Schedule:
    """One size for all steps."""
    return lambda i: step_size


def make_schedule(scalar_or_schedule: Any) -> Schedule:
    """A schedule as it is, or a number as a constant one."""
    return scalar_or_schedule if callable(scalar_or_schedule) else constant(scalar_or_schedule)


def exponential_decay(step_size: float, decay_steps: float, decay_rate: float) -> Schedule:
    """Falls by `decay_rate` in each `decay_steps`."""
    return lambda i: step_size * decay_rate ** (i / decay_steps)


def inverse_time_decay(step_size: float, decay_steps: float, decay_rate: float, staircase: bool = False) -> Schedule:
    """Falls as the reciprocal of a line."""
    return lambda i: step_size / (1 + decay_rate * (i // decay_steps if staircase else i / decay_steps))


def polynomial_decay(step_size: float, decay_steps: float, final_step_size: float, power: float = 1.0) -> Schedule:
    """Falls to a final size by a power of the share of steps that are left."""
    return lambda i: final_step_size + (step_size - final_step_size) * rnp.maximum(1 - i / decay_steps, 0) ** power


def piecewise_constant(boundaries: Sequence[int], values: Sequence[float]) -> Schedule:
    """Takes the next value after each boundary."""
    return lambda i: rnp.asarray(values)[rnp.searchsorted(rnp.asarray(boundaries), i)]


def l2_norm(tree_of_arrays: Any) -> Array:
    """The norm of all the elements."""
    return rnp.sqrt(sum(rnp.vdot(x, x) for x in tree.leaves(tree_of_arrays)))


def clip_grads(grad_tree: Any, max_norm: float) -> Any:
    """Scaled down to a norm of at most `max_norm`."""
    factor = max_norm / rnp.maximum(l2_norm(grad_tree), max_norm)
    return tree.map(lambda x: x * factor, grad_tree)
