"""Batches of bags of ids."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from ramie import _core, _dtypes, tree_util
from ramie._core import Array
from ramie.embedding._tables import names_in
from ramie.sharding import Mesh, require_mesh
from ramie.typing import ArrayLike


def with_all_bits(given: Any) -> Array | None:
    if given is None or isinstance(given, Array):
        return given
    data = np.asanyarray(given)
    if isinstance(given, list | tuple) and data.dtype.kind == "f" and all(isinstance(x, int) for x in given):
        data = np.array([x % 2**64 for x in given], np.uint64)  # NumPy has no integer type for both -1 and 2**63.
    if data.dtype.kind == "O":
        raise _core.Error(f"KeyedJagged needs flat arrays of numbers of at most 64 bits, not {given!r:.80}")
    return _dtypes.from_numpy(data, data.dtype)


class Jagged(NamedTuple):
    """A list for each sample, of ids or of their rows. If it is traced, zeros follow the last list."""

    values: Array
    offsets: Array
    weights: Array | None = None

    @property
    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def to_padded_dense(self, desired_length: int | None = None, padding_value: ArrayLike = 0) -> Array:
        """[samples, length, ...]: each list, cut or padded at its end. By default to the longest, unless traced."""
        return _core.to_padded_dense(self.values, self.offsets, desired_length, padding_value)


class KeyedJagged:
    """A batch: for each key and sample, a bag of ids. With B samples, that of key f and sample b is bag f * B + b.

    It needs the bags' `lengths` or their `offsets`, and is checked now. The `capacity` is how many values there is room
    for: by default a power of two, which for these keys only grows, so that steps are compiled again seldom.
    """

    keys: tuple[str, ...]
    values: Array
    offsets: Array
    weights: Array | None

    def __init__(
        self,
        keys: Iterable[str],
        values: Any,
        *,
        lengths: Any = None,
        offsets: Any = None,
        weights: Any = None,
        capacity: int | None = None,
    ) -> None:
        self.keys = names_in(keys)
        arrays = map(with_all_bits, (values, lengths, offsets, weights))
        self.values, self.offsets, self.weights = _core.keyed_jagged(self.keys, *arrays, capacity)

    @property
    def batch_size(self) -> int:
        """Of each device, if it is sharded."""
        return (self.offsets.shape[-1] - 1) // len(self.keys)

    @property
    def capacity(self) -> int:
        return self.values.shape[-1]

    @property
    def lengths(self) -> Array:
        """Of all the bags."""
        return self.offsets[..., 1:] - self.offsets[..., :-1]

    def __getitem__(self, key: str) -> Jagged:
        """The bags of one key."""
        if key not in self.keys:
            raise KeyError(f"the batch has no key {key!r}, but {list(self.keys)}")
        return Jagged(*_core.jagged_of_key(self, key))

    def shard(self, mesh: Mesh, capacity: int | None = None) -> Self:
        """The samples, shared out in order among the devices, along a new first axis. All processes give the same."""
        require_mesh(mesh)
        return self._unflatten(self.keys, _core.shard_jagged(self, mesh._core, False, capacity))

    def shard_local(self, mesh: Mesh, capacity: int | None = None) -> Self:
        """The same where each process gives only its own devices' samples."""
        require_mesh(mesh)
        return self._unflatten(self.keys, _core.shard_jagged(self, mesh._core, True, capacity))

    def _flatten(self) -> tuple[tuple[Any, ...], tuple[str, ...]]:
        return (self.values, self.offsets, self.weights), self.keys

    @classmethod
    def _unflatten(cls, keys: tuple[str, ...], arrays: Iterable[Any]) -> Self:
        batch = object.__new__(cls)
        batch.keys = keys
        batch.values, batch.offsets, batch.weights = arrays
        return batch

    def __repr__(self) -> str:
        return f"KeyedJagged({list(self.keys)}, {self.values!r}, offsets={self.offsets!r}, weights={self.weights!r})"


tree_util.register_pytree_node(KeyedJagged, KeyedJagged._flatten, KeyedJagged._unflatten)


def require_batch(batch: KeyedJagged) -> KeyedJagged:
    if not isinstance(batch, KeyedJagged):
        raise _core.Error(f"tables look up an embedding.KeyedJagged, not {batch!r:.80}")
    return batch
