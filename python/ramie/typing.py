"""Names for annotations."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ramie._core import Array, Buffer
from ramie._holder import Holder

__all__ = ["ArrayLike", "DTypeLike"]

ArrayLike: TypeAlias = Array | Buffer | Holder | np.ndarray[Any, Any] | np.generic | bool | int | float | complex
DTypeLike: TypeAlias = Any
Axis: TypeAlias = int | Sequence[int] | None
Shape: TypeAlias = int | Sequence[int]
