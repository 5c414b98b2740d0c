"""Devices, and waiting for them."""

from typing import Any

import numpy as np

from ramie import _core, tree
from ramie._core import Array, Buffer, Device


def devices(backend: str | None = None) -> list[Device]:
    """The devices of a kind. The first is where new arrays go."""
    return _core.devices(backend or default_backend())


def device_count(backend: str | None = None) -> int:
    """How many devices of a kind there are."""
    return len(devices(backend))


local_devices = devices
local_device_count = device_count


def default_backend() -> str:
    """The kind of the default device."""
    return "cpu"


def device_put(x: Any, device: Device | str | None = None, *, memory_kind: str | None = None) -> Any:
    """The tree with its leaves as arrays, on `device` and in "device" or "host" memory, if those are given.

    A kind of memory may stand in place of the device, and that also works on traced arrays.
    """

    def put(leaf: Any) -> Array:
        array = _core.device_put(leaf, device) if isinstance(device, Device) else _core.to_array(leaf)
        kind = device if isinstance(device, str) else memory_kind
        return array if kind is None else _core.put_in_memory(array, kind)

    if not isinstance(device, Device | str | None) or (isinstance(device, str) and memory_kind is not None):
        raise _core.Error(f"device_put takes a device, a kind of memory, or one of each; not {device!r:.80}")
    return tree.map(put, x)


def device_get(x: Any) -> Any:
    """The tree with its arrays as NumPy's."""
    return tree.map(lambda leaf: np.asarray(leaf) if isinstance(leaf, Array | Buffer) else leaf, x)


def block_until_ready(x: Any) -> Any:
    """Waits for the work that makes the tree's arrays, raises its failure if any, and returns the tree."""
    for leaf in tree.leaves(x):
        if isinstance(leaf, Array | Buffer):
            leaf.block_until_ready()
    return x
