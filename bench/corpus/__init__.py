"""Programs from many fields, as their users write them. Each gives a function to jit, and its arguments."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

Program = tuple[Callable[..., Any], tuple[Any, ...]]
Builder = Callable[[Any, Any], Program]
"""It takes `jax` and `jax.numpy`, or Ramie's."""

GROUPS: dict[str, dict[str, Builder]] = defaultdict(dict)


def program(build: Builder) -> Builder:
    GROUPS[build.__module__.rpartition(".")[2]][build.__name__] = build
    return build


def normal(*shape: int, scale: float = 1.0, seed: int = 0) -> Any:
    return (scale * np.random.default_rng([seed, *shape]).normal(size=shape)).astype(np.float32)


def integers(limit: int, *shape: int, seed: int = 0) -> Any:
    return np.random.default_rng([seed, *shape]).integers(0, limit, shape, np.int32)


def layers(*sizes: int) -> list[tuple[Any, Any]]:
    pairs = enumerate(itertools.pairwise(sizes))
    return [(normal(a, b, scale=a**-0.5, seed=i), normal(b, scale=0.1, seed=i)) for i, (a, b) in pairs]


def mlp(weights: list[tuple[Any, Any]], x: Any, activation: Callable[[Any], Any]) -> Any:
    for w, b in weights[:-1]:
        x = activation(x @ w + b)
    return x @ weights[-1][0] + weights[-1][1]
