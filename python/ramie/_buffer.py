"""The methods of `Buffer` that are written in Python."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core, _dtypes
from ramie import numpy as rnp
from ramie._core import Array, Buffer
from ramie.typing import DTypeLike

_ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
_OTHER_OPERATORS = "eq ne lt le gt ge neg pos abs invert divmod rdivmod round getitem iter"
# These wait for the buffer's writes and for no queue, which a gate may be holding.
_ON_THE_HOST = "__bool__ __float__ __int__ __index__ item tolist tobytes"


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


def _of_copy(name: str, copy_of: Callable[[Buffer], Array]) -> Callable[..., Any]:
    return lambda buffer, *args: getattr(copy_of(buffer), name)(*args)


def _in_place(name: str) -> Callable[[Buffer, Any], Buffer]:
    def update(buffer: Buffer, other: Any) -> Buffer:
        buffer.write(getattr(buffer, name)(other))
        return buffer

    return update


def _array_attribute(buffer: Buffer, name: str) -> Any:
    if name.startswith("_") or not hasattr(Array, name):
        raise AttributeError(f"a Buffer has no attribute {name!r}")
    return getattr(_core.to_array(buffer), name)


def _block_until_ready(buffer: Buffer) -> Buffer:
    """Waits for the writes issued so far, and raises the failure of the last, if any."""
    _core.wait_for_buffer(buffer)
    return buffer


def _len(buffer: Buffer) -> int:
    if not buffer.shape:
        raise _core.Error("a buffer of rank 0 has no length")
    return buffer.shape[0]


def install() -> None:
    operators = [*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), *_OTHER_OPERATORS.split()]
    members: dict[str, Any] = {f"__{name}__": _of_copy(f"__{name}__", _core.to_array) for name in operators}
    members |= {f"__i{name}__": _in_place(f"__{name}__") for name in _ARITHMETIC}
    members |= {name: _of_copy(name, _core.read_buffer) for name in _ON_THE_HOST.split()}
    members |= {
        "write": _write,
        "block_until_ready": _block_until_ready,
        "ndim": property(lambda buffer: len(buffer.shape)),
        "size": property(lambda buffer: math.prod(buffer.shape)),
        "nbytes": property(lambda buffer: buffer.size * buffer.dtype.itemsize),
        "__array__": _as_numpy,
        "__array_priority__": 100,
        "__getattr__": _array_attribute,
        "__hash__": None,
        "__len__": _len,
        "__repr__": lambda buffer: f"Buffer({buffer.shape}, {buffer.dtype})",
        "__setitem__": lambda buffer, index, value: buffer.write(buffer.at[index].set(value)),
    }
    for name, member in members.items():
        setattr(Buffer, name, member)
