"""Dtypes, which are NumPy's, and the way in for NumPy's arrays."""

from functools import lru_cache
from typing import Any, TypeAlias, cast

import ml_dtypes
import numpy as np

from ramie import _core
from ramie._core import Array
from ramie.typing import DTypeLike

DType: TypeAlias = np.dtype[Any]

BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)


class prng_key(np.generic):
    """The kind of the dtype of keys, for `issubdtype`."""


class _KeyDType:
    """The dtype of keys, which NumPy does not have."""

    name, kind, itemsize, type = "key<fry>", "V", 8, prng_key

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return "KEY"


KEY = cast(DType, _KeyDType())
ALL: tuple[DType, ...] = tuple(KEY if name == KEY.name else np.dtype(name) for name in _core.DTYPES)
_NARROWED = {
    np.dtype(wide): np.dtype(narrow) for wide, narrow in [("i8", "i4"), ("u8", "u4"), ("f8", "f4"), ("c16", "c8")]
}


def canonical(dtype: DType) -> DType:
    """The dtype that data has when none was asked for: at most 32 bits wide, unless `enable_x64` is set."""
    return _NARROWED[dtype] if dtype in _NARROWED and not _core.read_setting("enable_x64") else dtype


@lru_cache(maxsize=256)
def _code_of_exact(dtype: DTypeLike) -> int:
    if dtype is KEY:
        return len(ALL) - 1
    exact = np.dtype(dtype).newbyteorder("=")
    if dtype is None or exact not in ALL[:-1]:
        raise _core.Error(f"{dtype if dtype is None else exact} is not one of Ramie's dtypes")
    return ALL.index(exact)


def code_of(dtype: DTypeLike) -> int:
    """Python's `int`, `float` and `complex` stand for the default dtypes. Any other is taken as it is."""
    return _code_of_exact(canonical(np.dtype(dtype)) if dtype is int or dtype is float or dtype is complex else dtype)


def resolve(dtype: DTypeLike) -> DType:
    return ALL[code_of(dtype)]


def is_floating(dtype: DType) -> bool:
    return dtype.kind == "f" or dtype == BFLOAT16


def is_inexact(dtype: DType) -> bool:
    return is_floating(dtype) or dtype.kind == "c"


def from_numpy(data: np.ndarray[Any, Any], dtype: DTypeLike = None) -> Array:
    """A copy of the data, which later writes to it do not reach."""
    if isinstance(data, np.ma.MaskedArray):
        raise _core.Error("a masked array would lose its mask; fill it first")
    target = canonical(resolve(data.dtype)) if dtype is None else resolve(dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        converted = np.asarray(data, dtype=target, order="C")
    if dtype is None and target.kind in "iu" and data.itemsize > target.itemsize and (converted != data).any():
        raise OverflowError(f"{data[converted != data].flat[0]} does not fit in {target}; ask for dtype={data.dtype}")
    if target == BFLOAT16:
        return _core.bitcast(_core.copy_in(converted.view(np.uint16)), target)
    return _core.copy_in(converted)


def as_index(value: object) -> Array | None:
    """NumPy's integers in all their 64 bits, if they need them."""
    if isinstance(value, np.ndarray | np.integer) and value.dtype.kind in "iu" and value.itemsize == 8:
        data = np.asanyarray(value)
        if (data != data.astype(np.int32)).any():
            return from_numpy(data, data.dtype)
    return None
