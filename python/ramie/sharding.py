"""Meshes, and how arrays lie on them, as in `jax.sharding`."""

import enum
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ramie import _arguments, _core
from ramie._core import Array, Device
from ramie.typing import ArrayLike

__all__ = [
    "AxisType",
    "Mesh",
    "NamedSharding",
    "PartitionSpec",
    "Shard",
    "SingleDeviceSharding",
    "get_mesh",
    "reshard",
    "set_mesh",
]


class AxisType(enum.Enum):
    """JAX's kinds of mesh axis. They change no value, and Ramie chooses the layouts of intermediates under either."""

    Auto = enum.auto()
    Explicit = enum.auto()


class Mesh:
    """Devices, arranged on named axes. They are those of this process alone, or include some of every process."""

    def __init__(self, devices: Any, axis_names: Any, axis_types: Sequence[AxisType] | None = None) -> None:
        grid = np.asarray(devices, dtype=object)
        if not all(isinstance(device, Device) for device in grid.flat):
            raise _core.Error(f"a mesh is made of an array of devices, not of {devices!r:.80}")
        self._core = _core.mesh_of(grid.shape, _arguments.axis_names(axis_names), grid.flat)

    @classmethod
    def _of(cls, core: _core.Mesh) -> Self:
        mesh = object.__new__(cls)
        mesh._core = core
        return mesh

    @property
    def axis_names(self) -> tuple[str, ...]:
        return tuple(self._core.axis_names)

    @property
    def axis_sizes(self) -> tuple[int, ...]:
        return self._core.shape

    @property
    def shape(self) -> dict[str, int]:
        return dict(zip(self.axis_names, self.axis_sizes, strict=True))

    @property
    def size(self) -> int:
        return math.prod(self.axis_sizes)

    @property
    def devices(self) -> np.ndarray[Any, Any]:
        return np.array(self._core.devices, dtype=object).reshape(self.axis_sizes)

    @property
    def local_devices(self) -> list[Device]:
        return [device for device in self._core.devices if device.process_index == _core.process_index()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and self._core == other._core

    def __hash__(self) -> int:
        return hash(self._core)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __enter__(self) -> Self:
        """Does nothing, since every call is given its mesh."""
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"Mesh({', '.join(f'{name!r}: {size}' for name, size in self.shape.items())})"


class PartitionSpec:
    """For each of an array's first axes, what it is split over: None, an axis of a mesh, or a tuple of them."""

    def __init__(self, *splits: str | Sequence[str] | None) -> None:
        self._splits = tuple(map(_arguments.axis_names, splits))

    def __iter__(self) -> Iterator[str | tuple[str, ...] | None]:
        return (names[0] if len(names) == 1 else names or None for names in self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    def __getitem__(self, axis: Any) -> Any:
        return tuple(self)[axis]

    def _key(self) -> tuple[tuple[int, tuple[str, ...]], ...]:
        return tuple((axis, names) for axis, names in enumerate(self._splits) if names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PartitionSpec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"P({', '.join(map(repr, self))})"


def require_spec(spec: object) -> None:
    if not isinstance(spec, PartitionSpec):
        raise _core.Error(f'expected a spec, such as P("x") or P(), not {spec!r:.80}')


def require_mesh(mesh: object) -> None:
    if not isinstance(mesh, Mesh):
        raise _core.Error(f"expected a mesh, such as make_mesh gives, not {mesh!r:.80}")


@dataclass(frozen=True)
class NamedSharding:
    """An array is split as the spec says, and its blocks are repeated along the mesh's other axes."""

    mesh: Mesh
    spec: PartitionSpec

    def __post_init__(self) -> None:
        require_mesh(self.mesh)
        require_spec(self.spec)
        if unknown := {name for names in self.spec._splits for name in names} - set(self.mesh.axis_names):
            raise _core.Error(f"{self.spec} names {sorted(unknown)}, which {self.mesh} does not have")

    @property
    def device_set(self) -> set[Device]:
        return set(self.mesh.devices.flat)

    @property
    def num_devices(self) -> int:
        return self.mesh.size

    @property
    def is_fully_replicated(self) -> bool:
        return all(self.mesh.shape[name] == 1 for names in self.spec._splits for name in names)

    @property
    def is_fully_addressable(self) -> bool:
        return len(self.mesh.local_devices) == self.mesh.size

    def shard_shape(self, global_shape: Sequence[int]) -> tuple[int, ...]:
        counts = {axis: math.prod(map(self.mesh.shape.__getitem__, names)) for axis, names in self.spec._key()}
        return tuple(size // counts.get(axis, 1) for axis, size in enumerate(global_shape))


@dataclass(frozen=True)
class SingleDeviceSharding:
    """An array is whole on one device."""

    device: Device
    is_fully_replicated = is_fully_addressable = True
    num_devices = 1

    @property
    def device_set(self) -> set[Device]:
        return {self.device}


@dataclass(frozen=True, eq=False)
class Shard:
    """One device's block of an array."""

    device: Device
    index: tuple[slice, ...]
    data: Array


_default = threading.local()
_mesh_ids: dict[Mesh | None, int] = {None: 0}


def _make_default(mesh: Mesh | None) -> None:
    _default.mesh = mesh
    _core.set_default_mesh_id(_mesh_ids.setdefault(mesh, len(_mesh_ids)))


class set_mesh:
    """On this thread, or until the end of a `with` block, a bare `PartitionSpec` and `shard_map` mean this mesh."""

    def __init__(self, mesh: Mesh | None) -> None:
        if mesh is not None:
            require_mesh(mesh)
        self._before = getattr(_default, "mesh", None)
        _make_default(mesh)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _make_default(self._before)


def get_mesh() -> Mesh:
    """The mesh of `set_mesh`."""
    mesh: Mesh | None = getattr(_default, "mesh", None)
    if mesh is None:
        raise _core.Error("no mesh is set; name one, or call set_mesh")
    return mesh


def reshard(xs: Any, out_shardings: Any) -> Any:
    """The tree, laid out by shardings or by specs of the mesh that is set."""
    from ramie._devices import device_put  # It imports this module.

    return device_put(xs, out_shardings)


def sharding_of(x: Array) -> NamedSharding | SingleDeviceSharding:
    found = _core.sharding_of(x)
    return NamedSharding(Mesh._of(found[0]), PartitionSpec(*found[1])) if found else SingleDeviceSharding(x.device)


def make_mesh(
    axis_shapes: Sequence[int],
    axis_names: Sequence[str],
    axis_types: Sequence[AxisType] | None = None,
    *,
    devices: Sequence[Device] | None = None,
) -> Mesh:
    """A mesh of the first of `devices` or, by default, of as many as it needs, evenly from all processes."""
    names = _arguments.axis_names(axis_names)
    if devices is None:
        return Mesh._of(_core.make_mesh(axis_shapes, names))
    return Mesh._of(_core.mesh_of(axis_shapes, names, devices[: math.prod(axis_shapes)]))


def make_array_from_callback(
    shape: Sequence[int], sharding: NamedSharding, data_callback: Callable[[tuple[slice, ...]], ArrayLike]
) -> Array:
    """An array that is never whole: the function makes each of this process's blocks from its slices."""
    return _core.make_array_from_callback(shape, sharding, data_callback)


def make_array_from_process_local_data(
    sharding: NamedSharding, local_data: ArrayLike, global_shape: Sequence[int] | None = None
) -> Array:
    """An array of which each process gives the blocks that it holds, joined in their order, or else the whole."""
    local = _core.to_array(local_data)
    if global_shape is not None and tuple(global_shape) == local.shape:
        return make_array_from_callback(global_shape, sharding, local.__getitem__)
    made = _core.make_array_from_process_local_data(sharding, local)
    if global_shape is not None and tuple(global_shape) != made.shape:
        raise _core.Error(f"local data of {local.shape} makes an array of {made.shape}, not of {tuple(global_shape)}")
    return made
