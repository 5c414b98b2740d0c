"""Devices, and waiting for them."""

from typing import Any

import numpy as np

from ramie import _core, _dtypes, tree
from ramie._core import Array, Buffer, Device
from ramie.sharding import NamedSharding, PartitionSpec, SingleDeviceSharding, get_mesh


def devices(backend: str | None = None) -> list[Device]:
    """The devices of a kind, of all processes."""
    return _core.devices(backend or default_backend())


def device_count(backend: str | None = None) -> int:
    """How many devices of a kind there are."""
    return len(devices(backend))


def local_devices(process_index: int | None = None, backend: str | None = None) -> list[Device]:
    """Those of one process, by default this one. Its first is where new arrays go."""
    if isinstance(process_index, str):
        raise _core.Error(f"the first argument is a process; write local_devices(backend={process_index!r})")
    process = _core.process_index() if process_index is None else process_index
    return [device for device in devices(backend) if device.process_index == process]


def local_device_count(backend: str | None = None) -> int:
    """How many of them are this process's."""
    return len(local_devices(backend=backend))


def default_backend() -> str:
    """The kind of the default device."""
    return "cpu"


def device_put(x: Any, device: Any = None, *, memory_kind: str | None = None) -> Any:
    """The tree with its leaves as arrays, on `device` and in "device" or "host" memory, if those are given.

    A sharding or a kind of memory may stand in place of the device, and those also work on traced arrays. So may a
    prefix of the tree that has one for each part.
    """

    def put(leaf: Any, place: Any, path: str) -> Array:
        if isinstance(place, PartitionSpec):
            place = NamedSharding(get_mesh(), place)
        if isinstance(place, SingleDeviceSharding):
            place = place.device
        if not isinstance(place, Device | NamedSharding | str | None) or (isinstance(place, str) and memory_kind):
            raise _core.Error(f"device_put takes a device or a sharding, a kind of memory, or both; not {place!r:.80}")
        if isinstance(place, NamedSharding):
            array = _core.put_on_mesh(leaf, place, path)
        else:
            array = _core.device_put(leaf, place) if isinstance(place, Device) else _core.to_array(leaf)
        kind = place if isinstance(place, str) else memory_kind
        return array if kind is None else _core.put_in_memory(array, kind)

    given, prefix = tree.flatten(device, lambda place: place is None)
    places = (place for place, part in zip(given, prefix.flatten_up_to(x), strict=True) for _ in tree.leaves(part))
    leaves, structure = tree.flatten(x)
    return structure.unflatten(map(put, leaves, places, structure._paths()))


def device_get(x: Any) -> Any:
    """The tree with its arrays as NumPy's, but for keys, which NumPy does not have."""
    return tree.map(
        lambda leaf: np.asarray(leaf) if isinstance(leaf, Array | Buffer) and leaf.dtype is not _dtypes.KEY else leaf, x
    )


def block_until_ready(x: Any) -> Any:
    """Waits for the work that makes the tree's arrays, raises its failure if any, and returns the tree."""
    for leaf in tree.leaves(x):
        if isinstance(leaf, Array | Buffer):
            leaf.block_until_ready()
    return x
