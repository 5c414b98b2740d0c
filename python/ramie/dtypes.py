"""Questions about dtypes, as in `jax.dtypes`."""

from typing import Any

import numpy as np

from ramie import _core, _dtypes
from ramie._dtypes import prng_key
from ramie._omitted import explain_missing
from ramie.numpy import bfloat16, finfo, iinfo, issubdtype
from ramie.numpy._types import weak_result_type
from ramie.typing import DTypeLike

__all__ = [
    "TypePromotionError", "bfloat16", "canonicalize_dtype", "extended", "finfo", "iinfo", "issubdtype", "itemsize_bits",
    "prng_key", "result_type", "scalar_type_of",
]  # fmt: skip
__getattr__ = explain_missing(__name__)

extended = prng_key
TypePromotionError = _core.Error


def canonicalize_dtype(dtype: DTypeLike, allow_extended_dtype: bool = False) -> _dtypes.DType:
    """The dtype that data of this one gets when none is asked for."""
    return _dtypes.canonical(_dtypes.resolve(dtype))


def itemsize_bits(dtype: DTypeLike) -> int:
    """The width of an element."""
    return 8 * _dtypes.resolve(dtype).itemsize


def result_type(*args: Any, return_weak_type_flag: bool = False) -> Any:
    """The dtype of an operation on these, and whether that is weak if asked."""
    both = weak_result_type(*args)
    return both if return_weak_type_flag else both[0]


def scalar_type_of(x: Any) -> type:
    """Python's type for an element."""
    return type(np.zeros((), result_type(x)).item())
