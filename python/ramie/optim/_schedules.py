"""Schedules: functions from the count of steps to a value. Their values and lengths may be traced."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from ramie import _core
from ramie._core import Array, Schedule
from ramie.typing import ArrayLike

Rate: TypeAlias = ArrayLike | Callable[[Array], ArrayLike]


def as_schedule(rate: Rate) -> Schedule:
    if isinstance(rate, Schedule):
        return rate
    return _core.schedule_from(rate) if callable(rate) else _core.constant_schedule(rate)


def constant_schedule(value: ArrayLike) -> Schedule:
    """Always the value."""
    return _core.constant_schedule(value)


def polynomial_schedule(
    init_value: ArrayLike,
    end_value: ArrayLike,
    power: float,
    transition_steps: ArrayLike,
    transition_begin: ArrayLike = 0,
) -> Schedule:
    """From one value to the other, as (1 - t) ** power."""
    return _core.polynomial_schedule(init_value, end_value, power, transition_steps, transition_begin)


def linear_schedule(
    init_value: ArrayLike, end_value: ArrayLike, transition_steps: ArrayLike, transition_begin: ArrayLike = 0
) -> Schedule:
    """From one value to the other, evenly."""
    return polynomial_schedule(init_value, end_value, 1, transition_steps, transition_begin)


def cosine_decay_schedule(init_value: ArrayLike, decay_steps: ArrayLike, alpha: ArrayLike = 0.0) -> Schedule:
    """Half a cosine, down to `alpha` times the first value."""
    return _core.cosine_decay_schedule(init_value, decay_steps, alpha)


def warmup_cosine_decay_schedule(
    init_value: ArrayLike,
    peak_value: ArrayLike,
    warmup_steps: ArrayLike,
    decay_steps: ArrayLike,
    end_value: ArrayLike = 0.0,
) -> Schedule:
    """Evenly up to the peak, and then down by half a cosine. `decay_steps` counts the warm-up too."""
    return _core.warmup_cosine_decay_schedule(init_value, peak_value, warmup_steps, decay_steps, end_value)


def exponential_decay(
    init_value: ArrayLike,
    transition_steps: ArrayLike,
    decay_rate: float,
    transition_begin: ArrayLike = 0,
    staircase: bool = False,
    end_value: ArrayLike | None = None,
) -> Schedule:
    """Multiplies by the rate every `transition_steps`, but does not pass `end_value`."""
    return _core.exponential_decay(init_value, transition_steps, decay_rate, transition_begin, staircase, end_value)


def piecewise_constant_schedule(
    init_value: ArrayLike, boundaries_and_scales: Mapping[int, float] | None = None
) -> Schedule:
    """From each of the steps on, the value is multiplied by its scale."""
    return _core.piecewise_constant_schedule(init_value, dict(boundaries_and_scales or {}))


def join_schedules(schedules: Sequence[Rate], boundaries: Sequence[ArrayLike]) -> Schedule:
    """Each schedule takes over at its boundary, and counts from there."""
    return _core.join_schedules(map(as_schedule, schedules), boundaries)
