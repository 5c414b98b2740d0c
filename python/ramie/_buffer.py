"""The methods of `Buffer` that are written in Python."""

import math
from typing import Any

import numpy as np

from ramie import _core, _dtypes, _holder
from ramie import numpy as rnp
from ramie._core import Buffer
from ramie.typing import DTypeLike


def _write(buffer: Buffer, data: Any) -> None:
    """Queues a write of data of the buffer's shape, or of one number to every element. The data is copied at once."""
    if isinstance(data, np.generic):
        data = data.item()
    elif isinstance(data, list | tuple | np.ndarray) and _dtypes.is_floating(buffer.dtype):
        data = rnp.asarray(data, buffer.dtype)
    elif isinstance(data, list | tuple | np.ndarray):
        exact = np.asarray(data)
        with np.errstate(invalid="ignore"):
            if (exact.astype(buffer.dtype) != exact).any():
                raise _core.Error(f"write: the data has values that a buffer of {buffer.dtype} cannot hold")
        data = rnp.asarray(data, buffer.dtype)
    _core.write_buffer(buffer, data)


def _as_numpy(buffer: Buffer, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    if copy is False:
        raise ValueError("a buffer can only be copied out")
    return np.array(_core.read_buffer(buffer), dtype=dtype)


def _block_until_ready(buffer: Buffer) -> Buffer:
    """Waits for the writes issued so far, and raises the failure of the last, if any."""
    _core.wait_for_buffer(buffer)
    return buffer


def _len(buffer: Buffer) -> int:
    if not buffer.shape:
        raise _core.Error("a buffer of rank 0 has no length")
    return buffer.shape[0]


def install() -> None:
    members = _holder.array_members(_core.to_array, _write)
    # These wait for the buffer's writes and for no queue, which a gate may be holding.
    members |= {name: _holder.forwarded(name, _core.read_buffer) for name in _holder.READERS}
    members |= {
        "write": _write,
        "block_until_ready": _block_until_ready,
        "ndim": property(lambda buffer: len(buffer.shape)),
        "size": property(lambda buffer: math.prod(buffer.shape)),
        "nbytes": property(lambda buffer: buffer.size * buffer.dtype.itemsize),
        "__array__": _as_numpy,
        "__len__": _len,
        "__repr__": lambda buffer: f"Buffer({buffer.shape}, {buffer.dtype})",
    }
    for name, member in members.items():
        setattr(Buffer, name, member)
