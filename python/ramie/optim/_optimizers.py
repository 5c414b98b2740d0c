"""Optax's optimisers and their parts, with its defaults."""

from typing import Any

from ramie import _core
from ramie.optim._schedules import Rate, as_schedule
from ramie.optim._transformation import GradientTransformation, as_mask, chain, from_core
from ramie.typing import ArrayLike


def identity() -> GradientTransformation:
    """Changes nothing."""
    return chain()


def set_to_zero() -> GradientTransformation:
    """Gives zeros."""
    return from_core(_core.set_to_zero())


def scale(step_size: Rate) -> GradientTransformation:
    """Multiplies by a number, or by a schedule's value."""
    return from_core(_core.scale(as_schedule(step_size)))


scale_by_schedule = scale


def scale_by_learning_rate(learning_rate: Rate) -> GradientTransformation:
    """As `scale` with the sign turned, so that adding the updates descends."""
    return from_core(_core.scale_by_learning_rate(as_schedule(learning_rate)))


def clip(max_delta: ArrayLike) -> GradientTransformation:
    """Holds each element within a bound."""
    return from_core(_core.clip_updates(max_delta))


def clip_by_global_norm(max_norm: ArrayLike) -> GradientTransformation:
    """Scales all down, if need be, so that their joint norm is within a bound."""
    return from_core(_core.clip_by_global_norm(max_norm))


def _if_given(mask: Any) -> _core.ParamMask | None:
    return None if mask is None else as_mask(mask)


def add_decayed_weights(weight_decay: ArrayLike = 0.0, mask: Any = None) -> GradientTransformation:
    """Adds a multiple of the parameters, or of those that a mask chooses, as for `masked`."""
    return from_core(_core.add_decayed_weights(weight_decay, _if_given(mask)))


def trace(decay: float, nesterov: bool = False) -> GradientTransformation:
    """Momentum."""
    return from_core(_core.momentum(decay, nesterov))


def scale_by_trust_ratio() -> GradientTransformation:
    """Scales each update to the norm of its parameter."""
    return from_core(_core.scale_by_trust_ratio())


def scale_by_adam(
    b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8, eps_root: float = 0.0
) -> GradientTransformation:
    """The running mean over the running root mean square, both without their bias."""
    return from_core(_core.scale_by_adam(b1, b2, eps, eps_root))


def scale_by_rss(initial_accumulator_value: float = 0.1, eps: float = 1e-7) -> GradientTransformation:
    """Divides by the root of the sum of all squares so far."""
    return from_core(_core.scale_by_rss(initial_accumulator_value, eps))


def scale_by_rms(
    decay: float = 0.9,
    eps: float = 1e-8,
    initial_scale: float = 0.0,
    eps_in_sqrt: bool = True,
    *,
    centered: bool = False,
) -> GradientTransformation:
    """Divides by the running root mean square or, if centred, standard deviation."""
    return from_core(_core.scale_by_rms(decay, eps, initial_scale, eps_in_sqrt, centered))


def sgd(learning_rate: Rate, momentum: float | None = None, nesterov: bool = False) -> GradientTransformation:
    """Gradient descent."""
    return from_core(_core.sgd(as_schedule(learning_rate), momentum, nesterov))


def adam(
    learning_rate: Rate, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8, eps_root: float = 0.0
) -> GradientTransformation:
    """Adam."""
    return from_core(_core.adam(as_schedule(learning_rate), b1, b2, eps, eps_root))


def adamw(
    learning_rate: Rate,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    *,
    weight_decay: ArrayLike = 1e-4,
    mask: Any = None,
) -> GradientTransformation:
    """Adam with decoupled weight decay, of all parameters or of those that a mask chooses."""
    return from_core(_core.adamw(as_schedule(learning_rate), b1, b2, eps, eps_root, weight_decay, _if_given(mask)))


def adagrad(learning_rate: Rate, initial_accumulator_value: float = 0.1, eps: float = 1e-7) -> GradientTransformation:
    """Adagrad."""
    return from_core(_core.adagrad(as_schedule(learning_rate), initial_accumulator_value, eps))


def rmsprop(
    learning_rate: Rate,
    decay: float = 0.9,
    eps: float = 1e-8,
    initial_scale: float = 0.0,
    eps_in_sqrt: bool = True,
    centered: bool = False,
    momentum: float | None = None,
    nesterov: bool = False,
) -> GradientTransformation:
    """RMSProp."""
    scaling = decay, eps, initial_scale, eps_in_sqrt, centered
    return from_core(_core.rmsprop(as_schedule(learning_rate), *scaling, momentum, nesterov))


def lamb(
    learning_rate: Rate,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-6,
    eps_root: float = 0.0,
    weight_decay: ArrayLike = 0.0,
    mask: Any = None,
) -> GradientTransformation:
    """AdamW with each update scaled to the norm of its parameter."""
    return from_core(_core.lamb(as_schedule(learning_rate), b1, b2, eps, eps_root, weight_decay, _if_given(mask)))
