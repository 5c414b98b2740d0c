"""Optimisers as chains of gradient transformations, under Optax's names."""

from ramie.optim._optimizers import (
    adagrad,
    adam,
    adamw,
    add_decayed_weights,
    clip,
    clip_by_global_norm,
    identity,
    lamb,
    rmsprop,
    scale,
    scale_by_adam,
    scale_by_learning_rate,
    scale_by_rms,
    scale_by_rss,
    scale_by_schedule,
    scale_by_trust_ratio,
    set_to_zero,
    sgd,
    trace,
)
from ramie.optim._schedules import (
    constant_schedule,
    cosine_decay_schedule,
    exponential_decay,
    join_schedules,
    linear_schedule,
    piecewise_constant_schedule,
    polynomial_schedule,
    warmup_cosine_decay_schedule,
)
from ramie.optim._transformation import (
    GradientTransformation,
    MultiSteps,
    apply_if_finite,
    apply_updates,
    chain,
    global_norm,
    masked,
    with_master_weights,
)

__all__ = [
    "GradientTransformation", "MultiSteps", "adagrad", "adam", "adamw", "add_decayed_weights", "apply_if_finite",
    "apply_updates", "chain", "clip", "clip_by_global_norm", "constant_schedule", "cosine_decay_schedule",
    "exponential_decay", "global_norm", "identity", "join_schedules", "lamb", "linear_schedule", "masked",
    "piecewise_constant_schedule", "polynomial_schedule", "rmsprop", "scale", "scale_by_adam", "scale_by_learning_rate",
    "scale_by_rms", "scale_by_rss", "scale_by_schedule", "scale_by_trust_ratio", "set_to_zero", "sgd", "trace",
    "warmup_cosine_decay_schedule", "with_master_weights",
]  # fmt: skip
