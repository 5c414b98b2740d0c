"""Collections of tables."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ramie import _core
from ramie._core import Array
from ramie.embedding._jagged import Jagged, KeyedJagged, require_batch, with_all_bits
from ramie.embedding._plans import Plan, PlannerOptions, Proposal, Sharding, plan_of, require_plan
from ramie.embedding._tables import Table, require_tables
from ramie.io import Path
from ramie.nn import Module
from ramie.sharding import Mesh, require_mesh
from ramie.typing import ArrayLike


@dataclass(frozen=True)
class Moved:
    """The bytes that changed their device."""

    weight_bytes: int
    state_bytes: int


class Collection(Module):
    """Its one leaf is a handle to the tables. Its gradient has the same class, and is sparse."""

    handle: Array
    _is_pooled: ClassVar[bool]

    def __init__(
        self,
        tables: Iterable[Table],
        key: ArrayLike,
        *,
        mesh: Mesh | None = None,
        plan: Plan | None = None,
        skip_out_of_range: bool = False,
        initialize: bool = True,
        memory_kind: str = "device",
        on_disk: Path = "",
    ) -> None:
        """`key` is a seed or a key. The planner places the tables that the plan leaves out.

        Tables that are about to be loaded need not be initialised, and then take no memory. On a mesh of GPUs,
        "host" keeps them out of the GPUs' memory. With a folder for `on_disk` they are mapped from nameless files
        there, and may be larger than memory.
        """
        if mesh is not None:
            require_mesh(mesh)
        options = mesh and mesh._core, require_plan(plan or {}), skip_out_of_range, initialize, memory_kind
        self.handle = _core.make_tables(require_tables(tables), key, *options, os.fspath(on_disk), self._is_pooled)

    def _with(self, handle: Array) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), handle=handle)
        return other

    def __deepcopy__(self, memo: object) -> Self:
        raise _core.Error("embedding tables cannot be copied; save them and load them again")

    def __call__(self, batch: KeyedJagged) -> Array:
        return _core.look_up_tables(self.handle, require_batch(batch))

    def apply_gradients(self, gradient: Self, rate_factor: ArrayLike = 1.0) -> Self:
        """A step of each table's optimiser, with its rate times the factor. It works in place and consumes `self`."""
        if not isinstance(gradient, Collection):
            raise _core.Error(f"apply_gradients needs the gradient of the collection, not {gradient!r:.80}")
        return self._with(_core.apply_table_gradients(self.handle, gradient.handle, rate_factor))

    def with_weights(self, table: str, weights: ArrayLike) -> Self:
        """With one table's weights replaced. It consumes `self`."""
        return self._with(_core.with_table_weights(self.handle, table, weights))

    def reshard(self, plan: Plan, memory_kind: str | None = None) -> tuple[Self, Moved]:
        """Between steps. The tables that the plan leaves out stay where they are. It consumes `self`.

        On a mesh of GPUs it can also move them all to "host" or to "device" memory.
        """
        handle, *moved = _core.reshard_tables(self, require_plan(plan), memory_kind or self.memory_kind)
        return self._with(handle), Moved(*moved)

    def quantize(self, bits: int = 8) -> Self:
        """A copy for serving, in 8 or 4 bits with a scale and a minimum for each row, and with no optimisers."""
        return self._with(_core.quantize_tables(self.handle, bits))

    @property
    def tables(self) -> list[Table]:
        return [Table._of(fields) for fields in _core.table_configs(self)]

    @property
    def plan(self) -> dict[str, Sharding]:
        return plan_of(_core.table_plan(self))

    @property
    def mesh(self) -> Mesh | None:
        core = _core.table_mesh(self)
        return None if core is None else Mesh._of(core)

    @property
    def memory_kind(self) -> str:
        return _core.table_memory_kind(self)

    def weights(self, table: str) -> Array:
        """A copy of one whole table, which can be traced and differentiated. All processes call it."""
        return _core.table_weights(self, table)

    def state(self, table: str) -> dict[str, Array]:
        """The same for each slot of its optimiser's state, and of its id map."""
        return _core.table_state(self, table)

    def rows_of(self, table: str, ids: Any) -> Array:
        """The row that each id has now, or -1."""
        return _core.table_rows_of(self, table, with_all_bits(ids))

    def to_dense(self, table: str) -> Array:
        """For a gradient: one table's, as an array."""
        return _core.table_to_dense(self, table)

    def count_out_of_range(self, batch: KeyedJagged) -> Array:
        """For each key of the batch, how many of its ids some table of it has no row for."""
        return _core.count_out_of_range(self, require_batch(batch))

    def measured_load(self) -> PlannerOptions:
        """The planner's options for this mesh, with the batch size and the bag lengths of the lookups so far."""
        devices, batch_size, lengths, per_host = _core.measured_load(self)
        return PlannerOptions(devices=devices, batch_size=batch_size, bag_lengths=lengths, devices_per_host=per_host)

    def describe(self) -> Proposal:
        """The present plan under that load."""
        return Proposal._of(_core.describe_tables(self))

    def rebalance(self, memory: int | None = None) -> Proposal:
        """The plan that the planner would choose for that load, or the present one if it is about as good."""
        return Proposal._of(_core.rebalance_tables(self, memory))


class EmbeddingBagCollection(Collection):
    """A call gives float32 [samples, sum of widths]: each bag's pooled rows, by table and then by feature."""

    _is_pooled = True

    def by_key(self, batch: KeyedJagged) -> dict[str, Array]:
        """The same, as [samples, width] for each key. One that several tables have is named `key@table`."""
        return _core.pooled_by_key(self.handle, require_batch(batch))


class EmbeddingCollection(Collection):
    """A call gives float32 [capacity, width]: the row of each of the batch's values. The tables have one width."""

    _is_pooled = False

    def by_key(self, batch: KeyedJagged) -> dict[str, Jagged]:
        """The same, with each key's rows in their bags."""
        return {key: Jagged(*rows) for key, rows in _core.rows_by_key(self.handle, require_batch(batch)).items()}
