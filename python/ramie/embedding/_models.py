"""Two models that give a logit for each sample, from its numbers and its bags of ids.

Each has its `tables`, which train themselves, and its `dense` part, for an optimiser of `ramie.optim`.
"""

from collections.abc import Sequence

from ramie import _core
from ramie._core import Array
from ramie.embedding._collections import EmbeddingBagCollection
from ramie.embedding._jagged import KeyedJagged
from ramie.nn import MLP, Linear, Module, Rng
from ramie.typing import ArrayLike


class DLRM(Module):
    """Naumov and others, 2019. The bottom ends in the width that all the tables have, and the top in one logit."""

    class Dense(Module):
        bottom: MLP
        top: MLP

    tables: EmbeddingBagCollection
    dense: Dense

    def __init__(
        self,
        tables: EmbeddingBagCollection,
        numbers: int,
        rng: Rng,
        *,
        bottom: Sequence[int] = (512, 256, 64),
        top: Sequence[int] = (512, 256),
    ) -> None:
        width = tables.tables[0].width
        self.tables = tables
        self.dense = DLRM.Dense(
            MLP([numbers, *bottom, width], rng, activate_final=True),
            MLP([_core.dot_interaction_width(tables, width), *top, 1], rng),
        )

    def __call__(self, numbers: ArrayLike, ids: KeyedJagged) -> Array:
        return self.dense.top(_core.dot_interaction(self.dense.bottom(numbers), self.tables(ids)))[:, 0]


class CrossLayer(Module):
    """x0 * (U V x + b) + x."""

    down: Linear
    up: Linear

    def __init__(self, width: int, rank: int, rng: Rng) -> None:
        self.down = Linear(width, rank, rng, use_bias=False)
        self.up = Linear(rank, width, rng)

    def __call__(self, first: Array, x: Array) -> Array:
        return first * self.up(self.down(x)) + x


class DCN(Module):
    """DCN-v2 (Wang and others, 2021): cross layers in place of the dot products, so the tables may have any widths."""

    class Dense(Module):
        bottom: MLP
        cross: list[CrossLayer]
        top: MLP

    tables: EmbeddingBagCollection
    dense: Dense

    def __init__(
        self,
        tables: EmbeddingBagCollection,
        numbers: int,
        rng: Rng,
        *,
        bottom: Sequence[int] = (512, 256, 64),
        top: Sequence[int] = (512, 256),
        cross_layers: int = 3,
        rank: int = 64,
    ) -> None:
        below = MLP([numbers, *bottom], rng, activate_final=True)
        width = bottom[-1] + _core.pooled_width(tables)
        self.tables = tables
        self.dense = DCN.Dense(
            below, [CrossLayer(width, rank, rng) for _ in range(cross_layers)], MLP([width, *top, 1], rng)
        )

    def __call__(self, numbers: ArrayLike, ids: KeyedJagged) -> Array:
        x = first = _core.concatenate([self.dense.bottom(numbers), self.tables(ids)], 1)
        for layer in self.dense.cross:
            x = layer(first, x)
        return self.dense.top(x)[:, 0]
