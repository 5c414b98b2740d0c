"""Weights of 8 or 4 bits, and lengths that `jit` need not compile one by one."""

from dataclasses import dataclass

from ramie import _core
from ramie._core import Array
from ramie.tree_util import register_dataclass
from ramie.typing import ArrayLike

__all__ = ["Quantized", "bucket_length", "dequantize", "pad_to_bucket", "quantize"]


@dataclass(frozen=True)
class Quantized:
    """A matrix as small integers and their scales. It is a tree, and `x @ weight` is the product with it."""

    values: Array
    scales: Array
    rows: int
    columns: int
    bits: int

    __array_ufunc__ = None  # So that NumPy leaves the product to this.

    def __rmatmul__(self, x: ArrayLike) -> Array:
        return _core.quantized_matmul(x, self.values, self.scales, self.rows, self.columns, self.bits)


register_dataclass(Quantized, ["values", "scales"], ["rows", "columns", "bits"])


def quantize(weight: ArrayLike, bits: int = 8, group: int | None = None) -> Quantized:
    """`group` weights of a column share a scale: by default all of them for 8 bits, and 32 for 4."""
    values, scales = _core.quantize(weight, bits, group or 0)
    rows, columns = _core.to_array(weight).shape
    return Quantized(values, scales, rows, columns, bits)


def dequantize(weight: Quantized) -> Array:
    """The matrix in float32."""
    return _core.dequantize(weight.values, weight.scales, weight.rows, weight.columns, weight.bits)


def bucket_length(length: int) -> int:
    """The first of 16, 24, 32, 48, 64, 96, ... that is at least `length`."""
    return _core.bucket_length(length)


def pad_to_bucket(x: ArrayLike, axis: int = -1, value: ArrayLike = 0) -> Array:
    """Pads the end of an axis to that length."""
    return _core.pad_to_bucket(x, axis, value)
