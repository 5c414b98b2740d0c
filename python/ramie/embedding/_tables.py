"""What describes a table. docs/embeddings.md has the updates' formulas."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ramie import _core, _dtypes
from ramie.typing import DTypeLike


def names_in(given: str | Iterable[str]) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    if not all(isinstance(name, str) for name in names):
        raise _core.Error(f"names must be strings, not {given!r:.80}")
    return names


@dataclass(frozen=True)
class Optimizer:
    """An optimiser that is fused into a table's backward pass, as `Adam` and the others make it."""

    class Kind(enum.StrEnum):
        sgd = enum.auto()
        adagrad = enum.auto()
        row_wise_adagrad = enum.auto()
        adam = enum.auto()
        partial_row_wise_adam = enum.auto()

    kind: Kind
    learning_rate: float
    b1: float = 0.9
    b2: float = 0.999
    eps: float = 1e-8
    weight_decay: float = 0.0
    l2: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.Kind(self.kind))


def SGD(learning_rate: float) -> Optimizer:
    """It has no state."""
    return Optimizer(Optimizer.Kind.sgd, learning_rate)


def Adagrad(learning_rate: float, *, eps: float = 1e-8) -> Optimizer:
    """With a sum of squares for each weight."""
    return Optimizer(Optimizer.Kind.adagrad, learning_rate, eps=eps)


def RowWiseAdagrad(learning_rate: float, *, eps: float = 1e-8, weight_decay: float = 0, l2: bool = False) -> Optimizer:
    """With one for each row. The decay is decoupled or, with `l2`, added to the gradient."""
    return Optimizer(Optimizer.Kind.row_wise_adagrad, learning_rate, eps=eps, weight_decay=weight_decay, l2=l2)


def Adam(
    learning_rate: float, *, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8, weight_decay: float = 0
) -> Optimizer:
    """On the rows that a step uses, with decoupled decay."""
    return Optimizer(Optimizer.Kind.adam, learning_rate, b1, b2, eps, weight_decay)


def PartialRowWiseAdam(
    learning_rate: float, *, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8, weight_decay: float = 0
) -> Optimizer:
    """Adam with one second moment for each row."""
    return Optimizer(Optimizer.Kind.partial_row_wise_adam, learning_rate, b1, b2, eps, weight_decay)


class Pooling(enum.StrEnum):
    """How a bag's rows become one."""

    sum = enum.auto()
    mean = enum.auto()


@dataclass(frozen=True)
class IdMap:
    """Gives ids without bound rows of their own, for as long as they deserve them. It changes in `apply_gradients`.

    An id gets a row once it has been in gradients `admit_after` times, and until then reads as zeros. If no row is
    free it takes that of the rarest id, or with `evict_by="age"` of the one that was used longest ago.
    """

    class Eviction(enum.StrEnum):
        frequency = enum.auto()
        age = enum.auto()

    admit_after: int = 1
    evict_by: str = Eviction.frequency

    def __post_init__(self) -> None:
        object.__setattr__(self, "evict_by", self.Eviction(self.evict_by))


@dataclass(frozen=True)
class Table:
    """The `features` are the keys that are looked up in it, by default its name. Only an optimiser changes it.

    If it is `hashed` or has an `id_map`, an id may be any 64 bits. Initial values are uniform within `init_bound`, or
    sqrt(1 / rows). An int8 table has 8 or 4 `bits` for each weight.
    """

    name: str
    rows: int
    width: int
    features: Sequence[str] = ()
    pooling: str = Pooling.sum
    optimizer: Optimizer | None = None
    dtype: DTypeLike = "float32"
    hashed: bool = False
    init_bound: float | None = None
    id_map: IdMap | None = None
    bits: int = 8

    def __post_init__(self) -> None:
        names_in([self.name])
        if not isinstance(self.optimizer, Optimizer | None):
            raise _core.Error(
                f"a table needs a fused optimiser, such as embedding.Adam(0.01), not {self.optimizer!r:.80}"
            )
        if not isinstance(self.id_map, IdMap | None):
            raise _core.Error(f"an id map is an embedding.IdMap, not {self.id_map!r:.80}")
        object.__setattr__(self, "features", names_in(self.features) or (self.name,))
        object.__setattr__(self, "pooling", Pooling(self.pooling))
        object.__setattr__(self, "dtype", _dtypes.resolve(self.dtype))

    @classmethod
    def _of(cls, fields: Any) -> Self:
        name, rows, width, features, pooling, fused, dtype, hashed, bound, mapped, bits = fields
        optimizer = fused and Optimizer(list(Optimizer.Kind)[fused[0]], *fused[1:])
        id_map = mapped and IdMap(mapped[0], list(IdMap.Eviction)[mapped[1]])
        return cls(name, rows, width, features, list(Pooling)[pooling], optimizer, dtype, hashed, bound, id_map, bits)


def require_tables(given: Iterable[Table]) -> list[Table]:
    tables = list(given)
    if not all(isinstance(table, Table) for table in tables):
        raise _core.Error(f"expected a list of embedding.Table, not {given!r:.80}")
    return tables
