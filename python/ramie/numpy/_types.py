"""Dtypes, and questions about them."""

import builtins
from typing import Any, cast

import ml_dtypes
import numpy as np

from ramie import _core, _dtypes
from ramie._core import Array
from ramie._dtypes import DType
from ramie._holder import Holder
from ramie.numpy._creation import asarray
from ramie.typing import DTypeLike


class ScalarType(type):
    """Such as `float32`: a dtype, and a function that makes an array of it."""

    dtype: DType

    def __call__(cls, value: Any = 0) -> Array:
        return asarray(value, cls.dtype)

    def __eq__(cls, other: object) -> builtins.bool:
        return cls is other or other is cls.dtype.type or (isinstance(other, np.dtype) and other == cls.dtype)

    def __hash__(cls) -> int:
        return hash(cls.dtype.type)

    def __instancecheck__(cls, instance: object) -> builtins.bool:
        return isinstance(instance, cls.dtype.type)


(
    bool_,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
    complex64,
    complex128,
) = (ScalarType(dtype.name, (), {"dtype": dtype, "__module__": "ramie.numpy"}) for dtype in _dtypes.ALL[:-1])


class _DefaultType(ScalarType):
    """Such as `float_`, whose width follows `enable_x64`."""

    widest: DType

    @property
    def dtype(cls) -> DType:  # type: ignore[override]
        return _dtypes.canonical(cls.widest)


int_, uint, float_, complex_ = (
    _DefaultType(name, (), {"widest": np.dtype(code), "__module__": "ramie.numpy"})
    for name, code in [("int_", "i8"), ("uint", "u8"), ("float_", "f8"), ("complex_", "c16")]
)


def _dtype_of(x: Any) -> DType:
    return x.dtype if isinstance(x, Array | _core.Buffer) else asarray(x).dtype if _is_value(x) else np.dtype(x)


def _is_value(x: Any) -> builtins.bool:
    return isinstance(x, Array | _core.Buffer | Holder | np.ndarray | np.generic | int | float | complex)


def weak_result_type(*args: Any) -> tuple[DType, builtins.bool]:
    samples = (
        x if _is_value(x) else x() if any(x is kind for kind in (int, float, complex)) else _core.placeholder((), x)
        for x in args
    )
    return cast(tuple[DType, builtins.bool], _core.result_type([_core.to_array(x) for x in samples]))


def result_type(*args: Any) -> DType:
    """The dtype of an operation on these arrays, numbers and dtypes."""
    return weak_result_type(*args)[0]


def promote_types(a: DTypeLike, b: DTypeLike) -> DType:
    """The dtype of an operation on arrays of the two."""
    return result_type(a, b)


def can_cast(from_: Any, to: DTypeLike, casting: Any = "safe") -> builtins.bool:
    """NumPy's answer for the two dtypes."""
    return np.can_cast(_dtype_of(from_), _dtypes.resolve(to), casting)


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> builtins.bool:
    """NumPy's answer, with bfloat16 among the floats."""
    if any(each is _dtypes.KEY or each is _dtypes.prng_key for each in (arg1, arg2)):
        return getattr(arg1, "type", arg1) is getattr(arg2, "type", arg2) or arg2 is np.generic
    if np.issubdtype(arg1, bfloat16.dtype) and arg2 in (np.floating, np.inexact, np.number):
        return True
    return np.issubdtype(arg1, arg2)


def isdtype(dtype: DTypeLike, kind: Any) -> builtins.bool:
    """Whether a dtype is of a kind, such as "real floating", or one of a tuple of kinds or dtypes."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    exact = _dtypes.resolve(dtype)
    return (
        np.isdtype(np.float32 if exact == _dtypes.BFLOAT16 else exact, kind) if isinstance(kind, str) else exact == kind
    )


def finfo(dtype: Any) -> Any:
    """The limits of a floating-point dtype."""
    return ml_dtypes.finfo(_dtype_of(dtype))


def iinfo(dtype: Any) -> Any:
    """The limits of an integer dtype."""
    return np.iinfo(_dtype_of(dtype))


def isscalar(element: Any) -> builtins.bool:
    """Whether it is a number, or an array with no axes."""
    return np.isscalar(element) or (_is_value(element) and np.ndim(element) == 0)


def iscomplexobj(x: Any) -> builtins.bool:
    """Whether its dtype is complex."""
    return x is not None and (x if hasattr(x, "dtype") else asarray(x)).dtype.kind == "c"


def isrealobj(x: Any) -> builtins.bool:
    """Whether its dtype is not complex."""
    return not iscomplexobj(x)
