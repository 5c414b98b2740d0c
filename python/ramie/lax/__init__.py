"""Control flow and lower-level operations, as in `jax.lax`."""

# ruff: noqa: I001
# fmt: off
import enum
from collections.abc import Callable
from typing import cast

from ramie import _core
from ramie._core import (
    abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_not, bitwise_or, bitwise_xor, cbrt,
    ceil, cos, cosh, digamma, erf, erfc, exp, exp2, expm1, floor, lgamma, log, log1p, logistic, nextafter,
    polygamma, pow, reciprocal, rsqrt, sign, sin, sinh, sqrt, square, tan, tanh,
)
from ramie.lax import linalg
from ramie.lax._collectives import (
    all_gather, all_to_all, axis_index, axis_size, pcast, pmax, pmean, pmin, ppermute, psum, psum_scatter, pvary,
    ragged_all_to_all, with_sharding_constraint,
)
from ramie.lax._control_flow import (
    associative_scan, cond, fori_loop, map, scan, switch, while_loop,
)
from ramie.lax._ops import (
    bitcast_convert_type, broadcast, broadcast_in_dim, clamp, concatenate, convert_element_type, cummax, cummin,
    cumprod, cumsum, div, dot_general, dynamic_index_in_dim, dynamic_slice, dynamic_slice_in_dim,
    dynamic_update_index_in_dim, dynamic_update_slice, dynamic_update_slice_in_dim, integer_pow, iota, pad, rem,
    reshape, rev, select, shift_right_arithmetic, shift_right_logical, slice, stop_gradient, top_k, transpose,
)
from ramie.lax._windows import (
    ConvDimensionNumbers, conv, conv_dimension_numbers, conv_general_dilated, reduce_window,
)

eq = _core.equal
erf_inv = _core.erfinv
ge = _core.greater_equal
gt = _core.greater
is_finite = _core.isfinite
le = _core.less_equal
lt = _core.less
max = _core.maximum
min = _core.minimum
mul = _core.multiply
ne = _core.not_equal
neg = _core.negative
shift_left = _core.left_shift
sub = _core.subtract


class Precision(enum.Enum):
    """What JAX's products can be asked for. Ramie's always have the highest."""

    DEFAULT = 0
    HIGH = 1
    HIGHEST = 2


def __getattr__(name: str) -> Callable[..., _core.Array]:
    """Any other of the elementwise primitives."""
    if name not in _core.PRIMITIVES:
        raise AttributeError(f"module 'ramie.lax' has no attribute {name!r}")
    return cast(Callable[..., _core.Array], getattr(_core, name))


__all__ = [
    "ConvDimensionNumbers", "Precision", "abs", "acos", "acosh", "add", "all_gather", "all_to_all", "asin", "asinh",
    "associative_scan", "atan", "atan2", "atanh", "axis_index", "axis_size", "bitcast_convert_type", "bitwise_and",
    "bitwise_not", "bitwise_or", "bitwise_xor", "broadcast", "broadcast_in_dim", "cbrt", "ceil", "clamp", "concatenate",
    "cond", "conv", "conv_dimension_numbers", "conv_general_dilated", "convert_element_type", "cos", "cosh", "cummax",
    "cummin", "cumprod", "cumsum", "digamma", "div", "dot_general", "dynamic_index_in_dim", "dynamic_slice",
    "dynamic_slice_in_dim", "dynamic_update_index_in_dim", "dynamic_update_slice", "dynamic_update_slice_in_dim", "eq",
    "erf", "erf_inv", "erfc", "exp", "exp2", "expm1", "floor", "fori_loop", "ge", "gt", "integer_pow", "iota",
    "is_finite", "le", "lgamma", "linalg", "log", "log1p", "logistic", "lt", "map", "max", "min", "mul", "ne", "neg",
    "nextafter", "pad", "pcast", "pmax", "pmean", "pmin", "polygamma", "pow", "ppermute", "psum", "psum_scatter",
    "pvary", "ragged_all_to_all", "reciprocal", "reduce_window", "rem", "reshape", "rev", "rsqrt", "scan", "select",
    "shift_left", "shift_right_arithmetic", "shift_right_logical", "sign", "sin", "sinh", "slice", "sqrt", "square",
    "stop_gradient", "sub", "switch", "tan", "tanh", "top_k", "transpose", "while_loop", "with_sharding_constraint",
]
