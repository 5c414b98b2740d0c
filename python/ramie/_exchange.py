"""Arrays to and from other libraries, by DLPack and `__cuda_array_interface__`."""

import math
from typing import Any

import numpy as np

from . import _core, _dtypes
from ._core import Array

CPU, CUDA = 1, 2  # DLPack's kinds of device.
DEFAULT_STREAM = 1  # CUDA's legacy one, in both protocols.


def _gpu_of(x: Array) -> int | None:
    if x._is_traced or x.memory_kind == "host" or x.sharding.num_devices > 1 or x.device.platform != "cuda":
        return None
    return int(x.device.id)


def _copy_of(x: Array) -> Array:
    return _core.where(True, x, x)


def dlpack_device(x: Array) -> tuple[int, int]:
    gpu = _gpu_of(x)
    return (CPU, 0) if gpu is None else (CUDA, gpu)


def to_dlpack(
    x: Array,
    *,
    stream: object = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """It waits for the array, so any stream may then read it."""
    gpu = None if dl_device == (CPU, 0) else _gpu_of(x)
    # Only a consumer that knows the versioned protocol can be told that the memory is read-only.
    if max_version is not None and max_version[0] >= 1 and not copy:
        return x._shared(gpu).__dlpack__(max_version=max_version, dl_device=dl_device)
    if copy is False:
        raise BufferError("an array is read-only, which this version of DLPack cannot say; allow a copy")
    own = _dtypes.from_numpy(x._numpy(), x.dtype) if gpu is None else _copy_of(x)
    return own._given(gpu).__dlpack__(max_version=max_version, dl_device=dl_device)


def cuda_array_interface(x: Array) -> dict[str, Any]:
    if _gpu_of(x) is None or x.dtype == _dtypes.BFLOAT16:
        raise AttributeError("only an array on one CUDA device has __cuda_array_interface__, and none of bfloat16")
    return {"version": 3, "shape": x.shape, "typestr": x.dtype.str, "data": (x._address() if x.size else 0, True)}


def is_on_gpu(x: Any) -> bool:
    if hasattr(type(x), "__dlpack_device__"):
        return bool(x.__dlpack_device__()[0] == CUDA)
    return hasattr(x, "__cuda_array_interface__")


def from_gpu(x: Any, copy: bool = True) -> Array:
    """An array on the same GPU."""
    stream = DEFAULT_STREAM
    if hasattr(type(x), "__dlpack__"):
        try:
            capsule = x.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # As the protocol says, for a producer that has no versions.
            capsule = x.__dlpack__(stream=stream)
        address, dtype, shape, strides, owner = _core.open_capsule(capsule)
    else:
        given, owner = x.__cuda_array_interface__, x
        if given.get("mask") is not None:
            raise _core.Error("a masked array would lose its mask; fill it first")
        address, dtype, shape = given["data"][0], _dtypes.resolve(np.dtype(given["typestr"])), given["shape"]
        strides, stream = [step // dtype.itemsize for step in given.get("strides") or ()], given.get("stream") or stream

    steps = [(size, step) for size, step in zip(shape, strides, strict=False) if size > 1]
    if 0 in shape or all(step == math.prod(size for size, _ in steps[i + 1 :]) for i, (_, step) in enumerate(steps)):
        shared = _core.share_with_gpu(address, dtype, shape, owner, stream)
        if not copy:
            return shared
    elif not copy:
        raise _core.Error("copy=False is not possible: these elements are not in row-major order")
    else:
        first = sum(min((size - 1) * step, 0) for size, step in steps)
        count = 1 + sum((size - 1) * abs(step) for size, step in steps)
        places = sum(np.ix_(*(step * np.arange(size) for size, step in steps)), start=np.array(-first))
        span = _core.share_with_gpu(address + first * dtype.itemsize, dtype, (count,), owner, stream)
        shared = _core.reshape(span[places], shape)
    return _copy_of(shared).block_until_ready()  # Before its owner can write again.
