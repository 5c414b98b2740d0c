"""NumPy's functions on Ramie's arrays, as in `jax.numpy`."""

# ruff: noqa: I001
# fmt: off
from numpy import (
    dtype, e, euler_gamma, floating, generic, inexact, inf, integer, nan, newaxis, number, pi, s_, signedinteger,
    unsignedinteger,
)

from ramie._core import (
    Array, abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_not, bitwise_or,
    bitwise_xor, cbrt, ceil, copysign, cos, cosh, divide, equal, exp, exp2, expm1, floor, floor_divide, fmod,
    greater, greater_equal, hypot, i0, isfinite, isinf, isnan, left_shift, less, less_equal, log, log10, log1p, log2,
    logaddexp, logical_and, logical_not, logical_or, logical_xor, maximum, minimum, multiply, negative, nextafter,
    not_equal, pow, reciprocal, remainder, right_shift, sign, signbit, sin, sinh, sqrt, square, subtract, tan, tanh,
    trunc,
)
from ramie.numpy import linalg
from ramie.numpy._creation import (
    arange, array, asarray, astype, copy, diag, eye, from_dlpack, full, full_like, identity, indices, linspace,
    logspace, meshgrid, ones, ones_like, tri, tril, tril_indices, triu, triu_indices, zeros, zeros_like,
)
from ramie.numpy._elementwise import (
    allclose, array_equal, clip, deg2rad, divmod, fabs, float_power, heaviside, imag, isclose, isneginf, isposinf,
    nan_to_num, polyval, positive, rad2deg, real, rint, round, select, sinc, where,
)
from ramie.numpy._info import __array_namespace_info__ as __array_namespace_info__
from ramie.numpy._layout import (
    append, array_split, atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes, broadcast_to,
    column_stack, concatenate, diagonal, dstack, expand_dims, flip, fliplr, flipud, hstack, matrix_transpose,
    moveaxis, ndim, pad, ravel, repeat, reshape, roll, shape, size, split, squeeze, stack, swapaxes, tile,
    transpose, unstack, vstack,
)
from ramie.numpy._products import (
    convolve, cross, dot, einsum, inner, kron, matmul, outer, tensordot, trace, vdot, vecdot,
)
from ramie.numpy._reductions import (
    all, any, argmax, argmin, average, bincount, count_nonzero, cumprod, cumsum, cumulative_prod, cumulative_sum,
    diff, max, mean, median, min, nanmax, nanmean, nanmin, nansum, percentile, prod, ptp, quantile, std, sum, var,
)
from ramie.numpy._searching import (
    argsort, digitize, interp, isin, searchsorted, sort, take, take_along_axis, unravel_index,
)
from ramie.numpy._types import (
    bfloat16, bool_, can_cast, finfo, float16, float32, float64, iinfo, int16, int32, int64, int8, isdtype,
    issubdtype, promote_types, result_type, uint16, uint32, uint64, uint8,
)

__array_api_version__ = "2024.12"

absolute = abs
amax = max
amin = min
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
around = round
bitwise_invert = bitwise_not
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
bool = bool_
concat = concatenate
conj = real
conjugate = real
degrees = rad2deg
empty = zeros
empty_like = zeros_like
invert = bitwise_not
mod = remainder
ndarray = Array
permute_dims = transpose
power = pow
radians = deg2rad
true_divide = divide

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "all", "allclose", "amax", "amin", "any", "append", "arange", "arccos",
    "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "argsort", "around", "array",
    "array_equal", "array_split", "asarray", "asin", "asinh", "astype", "atan", "atan2", "atanh", "atleast_1d",
    "atleast_2d", "atleast_3d", "average", "bfloat16", "bincount", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool", "bool_",
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "can_cast", "cbrt", "ceil", "clip", "column_stack",
    "concat", "concatenate", "conj", "conjugate", "convolve", "copy", "copysign", "cos", "cosh", "count_nonzero",
    "cross", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "deg2rad", "degrees", "diag", "diagonal", "diff",
    "digitize", "divide", "divmod", "dot", "dstack", "dtype", "e", "einsum", "empty", "empty_like", "equal",
    "euler_gamma", "exp", "exp2", "expand_dims", "expm1", "eye", "fabs", "finfo", "flip", "fliplr", "flipud", "float16",
    "float32", "float64", "float_power", "floating", "floor", "floor_divide", "fmod", "from_dlpack", "full",
    "full_like", "generic", "greater", "greater_equal", "heaviside", "hstack", "hypot", "i0", "identity", "iinfo",
    "imag", "indices", "inexact", "inf", "inner", "int8", "int16", "int32", "int64", "integer", "interp", "invert",
    "isclose", "isdtype", "isfinite", "isin", "isinf", "isnan", "isneginf", "isposinf", "issubdtype", "kron",
    "left_shift", "less", "less_equal", "linalg", "linspace", "log", "log1p", "log2", "log10", "logaddexp",
    "logical_and", "logical_not", "logical_or", "logical_xor", "logspace", "matmul", "matrix_transpose", "max",
    "maximum", "mean", "median", "meshgrid", "min", "minimum", "mod", "moveaxis", "multiply", "nan", "nan_to_num",
    "nanmax", "nanmean", "nanmin", "nansum", "ndarray", "ndim", "negative", "newaxis", "nextafter", "not_equal",
    "number", "ones", "ones_like", "outer", "pad", "percentile", "permute_dims", "pi", "polyval", "positive", "pow",
    "power", "prod", "promote_types", "ptp", "quantile", "rad2deg", "radians", "ravel", "real", "reciprocal",
    "remainder", "repeat", "reshape", "result_type", "right_shift", "rint", "roll", "round", "s_", "searchsorted",
    "select", "shape", "sign", "signbit", "signedinteger", "sin", "sinc", "sinh", "size", "sort", "split", "sqrt",
    "square", "squeeze", "stack", "std", "subtract", "sum", "swapaxes", "take", "take_along_axis", "tan", "tanh",
    "tensordot", "tile", "trace", "transpose", "tri", "tril", "tril_indices", "triu", "triu_indices", "true_divide",
    "trunc", "uint8", "uint16", "uint32", "uint64", "unravel_index", "unsignedinteger", "unstack", "var", "vdot",
    "vecdot", "vstack", "where", "zeros", "zeros_like",
]
