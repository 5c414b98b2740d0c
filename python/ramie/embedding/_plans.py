"""Where the blocks of tables are, and the planner."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from ramie import _core
from ramie.embedding._tables import Table, require_tables


@dataclass(frozen=True)
class Sharding:
    """A grid of blocks, with their owners as positions in the mesh. `RowWise` and the others make one."""

    class Kind(enum.StrEnum):
        table_wise = enum.auto()
        row_wise = enum.auto()
        column_wise = enum.auto()
        table_row_wise = enum.auto()
        grid = enum.auto()
        data_parallel = enum.auto()

    kind: Kind
    devices: tuple[int, ...] = ()
    columns: int = 1
    host: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.Kind(self.kind))
        object.__setattr__(self, "devices", tuple(self.devices))


Plan: TypeAlias = Mapping[str, Sharding]


def TableWise(device: int = 0) -> Sharding:
    """Whole, on one device."""
    return Sharding(Sharding.Kind.table_wise, (device,))


def RowWise(devices: Iterable[int] = ()) -> Sharding:
    """A block of rows on each device, by default on all."""
    return Sharding(Sharding.Kind.row_wise, tuple(devices))


def ColumnWise(devices: Iterable[int] = ()) -> Sharding:
    """A block of columns on each device, by default on all."""
    return Sharding(Sharding.Kind.column_wise, tuple(devices))


def TableRowWise(host: int = 0) -> Sharding:
    """Row-wise over the devices of one process."""
    return Sharding(Sharding.Kind.table_row_wise, host=host)


def Grid(columns: int = 0, devices: Iterable[int] = ()) -> Sharding:
    """Blocks of columns, each row-wise over its share of the devices. By default one for each process, or else two."""
    return Sharding(Sharding.Kind.grid, tuple(devices), columns)


def DataParallel() -> Sharding:
    """A copy on every device."""
    return Sharding(Sharding.Kind.data_parallel)


def require_plan(plan: Plan) -> Plan:
    if not isinstance(plan, Mapping) or not all(
        isinstance(k, str) and isinstance(v, Sharding) for k, v in plan.items()
    ):
        raise _core.Error(f'a plan is like {{"movie": RowWise()}}, not {plan!r:.80}')
    return plan


def plan_of(fields: Mapping[str, Any]) -> dict[str, Sharding]:
    kinds = list(Sharding.Kind)
    return {name: Sharding(kinds[kind], tuple(devices), *rest) for name, (kind, devices, *rest) in fields.items()}


def to_json(plan: Plan) -> str:
    """The plan as text, with a line for each table."""
    return _core.plan_to_json(require_plan(plan))


def plan_from_json(text: str) -> dict[str, Sharding]:
    """The inverse of `to_json`."""
    return plan_of(_core.plan_from_json(text))


@dataclass(frozen=True, kw_only=True)
class PlannerOptions:
    """`memory` is each device's bytes, and `batch_size` the samples of all together. The mappings are by table."""

    devices: int = 1
    memory: int | None = None
    batch_size: int = 1024
    bag_lengths: Mapping[str, float] = field(default_factory=dict)
    allowed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    fixed: Plan = field(default_factory=dict)
    devices_per_host: int | None = None

    def __post_init__(self) -> None:
        require_plan(self.fixed)
        object.__setattr__(self, "bag_lengths", {name: float(length) for name, length in self.bag_lengths.items()})
        object.__setattr__(
            self, "allowed", {name: [*map(Sharding.Kind, kinds)] for name, kinds in self.allowed.items()}
        )


@dataclass(frozen=True)
class Proposal:
    """A plan, with each device's bytes and its estimated seconds for a step. It prints as a table."""

    plan: dict[str, Sharding]
    bytes: list[int]
    seconds: list[float]
    _text: str = field(repr=False)

    @classmethod
    def _of(cls, fields: Any) -> Self:
        return cls(plan_of(fields[0]), *fields[1:])

    def __str__(self) -> str:
        return self._text


def propose(tables: Iterable[Table], options: PlannerOptions | None = None, **changes: Any) -> Proposal:
    """The plan whose slowest device it expects to be quickest, among those that fit. Keywords change the options."""
    return Proposal._of(_core.propose_plan(require_tables(tables), replace(options or PlannerOptions(), **changes)))
