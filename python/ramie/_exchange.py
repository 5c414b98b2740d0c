"""Arrays to and from other libraries, by DLPack and `__cuda_array_interface__`."""

import math
from typing import Any

import numpy as np

from . import _core, _dtypes
from ._core import Array
from ._holder import Holder
from .typing import DTypeLike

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
    if copy is False and gpu != _gpu_of(x):
        raise BufferError("an array on a GPU reaches the CPU only as a copy")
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
        theirs, byte_strides = np.dtype(given["typestr"]), given.get("strides") or ()
        if not theirs.isnative or any(step % theirs.itemsize for step in byte_strides):
            raise _core.Error(f"elements of {theirs.str} at strides of {byte_strides} bytes are swapped or not aligned")
        address, dtype, shape = given["data"][0], _dtypes.resolve(theirs), given["shape"]
        strides, stream = [step // dtype.itemsize for step in byte_strides], given.get("stream") or stream

    stored = np.dtype(np.uint8) if dtype.kind == "b" else dtype  # Any byte but zero is true.
    steps = [(size, step) for size, step in zip(shape, strides, strict=False) if size > 1]
    if 0 in shape or all(step == math.prod(size for size, _ in steps[i + 1 :]) for i, (_, step) in enumerate(steps)):
        shared = _core.share_with_gpu(address, stored, shape, owner, stream)
        if not copy:
            if stored != dtype and (shared > 1).any():
                raise _core.Error("copy=False is not possible: some of these bools are neither 0 nor 1")
            return _core.share_with_gpu(address, dtype, shape, owner, stream)
    elif not copy:
        raise _core.Error("copy=False is not possible: these elements are not in row-major order")
    else:
        first = sum(min((size - 1) * step, 0) for size, step in steps)
        count = 1 + sum((size - 1) * abs(step) for size, step in steps)
        places = sum(np.ix_(*(step * np.arange(size) for size, step in steps)), start=np.array(-first))
        span = _core.share_with_gpu(address + first * dtype.itemsize, stored, (count,), owner, stream)
        shared = _core.reshape(span[places], shape)
    own = _copy_of(shared) if stored == dtype else shared != 0
    return own.block_until_ready()  # Before its owner can write again.


def from_foreign(x: Any, dtype: DTypeLike = None) -> Array:
    """A copy of another library's array, on its GPU if it has one."""
    on_gpu = is_on_gpu(x)
    exact = from_gpu(x) if on_gpu else _core.copy_in(x)
    if exact.dtype == (_dtypes.canonical(exact.dtype) if dtype is None else _dtypes.resolve(dtype)):
        return exact
    converted = _dtypes.from_numpy(np.asarray(exact), dtype)  # Only the host checks that integers fit.
    return _core.device_put(converted, exact.device) if on_gpu else converted


def adopt(value: object) -> Array | None:
    """What the bindings make of an object that is neither an array nor a plain number."""
    if isinstance(value, Holder):
        return value._array()
    if isinstance(value, np.ndarray | np.generic):
        return _dtypes.from_numpy(np.asanyarray(value))
    if isinstance(value, float | complex):
        return _core.to_array(float(value) if isinstance(value, float) else complex(value))
    if hasattr(type(value), "__jax_array__"):
        return _core.to_array(value.__jax_array__())  # type: ignore[attr-defined]
    return from_foreign(value) if hasattr(type(value), "__dlpack__") or is_on_gpu(value) else None
