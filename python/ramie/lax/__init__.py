"""Control flow and lower-level operations, as in `jax.lax`."""

# ruff: noqa: I001
# fmt: off
from ramie import _core
from ramie._core import (
    abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, betainc, bitwise_and, bitwise_not, bitwise_or, bitwise_xor,
    cbrt, ceil, conj, cos, cosh, cospi, digamma, erf, erfc, exp, exp2, expm1, floor, imag, lgamma, log, log1p, log2,
    logistic, nextafter, polygamma, population_count, pow, real, reciprocal, rsqrt, sign, sin, sinh, sinpi, sqrt,
    square, tan, tanh, zeta,
)
from ramie._omitted import explain_missing
from ramie.lax import linalg
from ramie.lax._collectives import (
    all_gather, all_to_all, axis_index, axis_size, pbroadcast, pcast, pmax, pmean, pmin, ppermute, pshuffle, psum,
    psum_scatter, pswapaxes, pvary, ragged_all_to_all, with_sharding_constraint,
)
from ramie.lax._control_flow import (
    composite,
    associative_scan, cond, fori_loop, map, optimization_barrier, platform_dependent, scan, stop_gradient, switch,
    while_loop,
)
from ramie.lax._elementwise import (
    mul,
    RoundingMethod, acospi, asinpi, atan2pi, atanpi, bitcast_convert_type, clamp, convert_element_type, div, exp2m1,
    fma, fmuladd, igamma_grad_a, integer_pow, log2p1, one_minus_square, random_gamma_grad, reduce_precision, rem, round,
    select, select_n, shift_right_arithmetic, shift_right_logical, tanpi,
)
from ramie.lax._implicit import custom_linear_solve, custom_root
from ramie.lax._indexing import (
    GatherDimensionNumbers, GatherScatterMode, ScatterDimensionNumbers, dynamic_index_in_dim, dynamic_slice,
    dynamic_slice_in_dim, dynamic_update_index_in_dim, dynamic_update_slice, dynamic_update_slice_in_dim, gather,
    index_in_dim, index_take, scatter, scatter_add, scatter_apply, scatter_max, scatter_min, scatter_mul, scatter_sub,
    slice, slice_in_dim,
)
from ramie.lax._layout import (
    broadcast, broadcast_in_dim, broadcast_like, broadcast_to_rank, broadcasted_iota, collapse, concatenate, dtype,
    empty, expand_dims, full, full_like, iota, pad, reshape, rev, shape_as_value, split, squeeze, stack, tile,
    transpose, unstack,
)
from ramie.lax._products import FftType, Precision, batch_matmul, dot, dot_general, fft, ragged_dot
from ramie.lax._reductions import (
    approx_max_k, approx_min_k, argmax, argmin, cumlogsumexp, cummax, cummin, cumprod, cumsum, reduce, reduce_and,
    reduce_max, reduce_min, reduce_or, reduce_prod, reduce_sum, reduce_xor, sort, sort_key_val, top_k,
)
from ramie.lax._windows import (
    ConvDimensionNumbers, conv, conv_dimension_numbers, conv_general_dilated, conv_general_dilated_local,
    conv_general_dilated_patches, conv_general_permutations, conv_general_shape_tuple, conv_shape_tuple, conv_transpose,
    conv_with_general_padding, padtype_to_pads, reduce_window, reduce_window_shape_tuple,
)
from ramie.numpy import broadcast_shapes

bessel_i0e = _core.i0e
bessel_i1e = _core.i1e
clz = _core.leading_zeros
complex = _core.make_complex
eq = _core.equal
erf_inv = _core.erfinv
ge = _core.greater_equal
gt = _core.greater
igamma = _core.gammainc
igammac = _core.gammaincc
is_finite = _core.isfinite
le = _core.less_equal
lt = _core.less
max = _core.maximum
min = _core.minimum
mulhi = _core.multiply_high
ne = _core.not_equal
neg = _core.negative
shift_left = _core.left_shift
sub = _core.subtract

__getattr__ = explain_missing(__name__)
__all__ = [
    "ConvDimensionNumbers", "FftType", "GatherDimensionNumbers", "GatherScatterMode", "Precision", "RoundingMethod",
    "ScatterDimensionNumbers", "abs", "acos", "acosh", "acospi", "add", "all_gather", "all_to_all", "approx_max_k",
    "approx_min_k", "argmax", "argmin", "asin", "asinh", "asinpi", "associative_scan", "atan", "atan2", "atan2pi",
    "atanh", "atanpi", "axis_index", "axis_size", "batch_matmul", "bessel_i0e", "bessel_i1e", "betainc",
    "bitcast_convert_type", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "broadcast", "broadcast_in_dim",
    "broadcast_like", "broadcast_shapes", "broadcast_to_rank", "broadcasted_iota", "cbrt", "ceil", "clamp", "clz",
    "collapse", "complex", "composite", "concatenate", "cond", "conj", "conv", "conv_dimension_numbers",
    "conv_general_dilated", "conv_general_dilated_local", "conv_general_dilated_patches", "conv_general_permutations",
    "conv_general_shape_tuple", "conv_shape_tuple", "conv_transpose", "conv_with_general_padding",
    "convert_element_type", "cos", "cosh", "cospi", "cumlogsumexp", "cummax", "cummin", "cumprod", "cumsum",
    "custom_linear_solve", "custom_root", "digamma", "div", "dot", "dot_general", "dtype", "dynamic_index_in_dim",
    "dynamic_slice", "dynamic_slice_in_dim", "dynamic_update_index_in_dim", "dynamic_update_slice",
    "dynamic_update_slice_in_dim", "empty", "eq", "erf", "erf_inv", "erfc", "exp", "exp2", "exp2m1", "expand_dims",
    "expm1", "fft", "floor", "fma", "fmuladd", "fori_loop", "full", "full_like", "gather", "ge", "gt", "igamma",
    "igamma_grad_a", "igammac", "imag", "index_in_dim", "index_take", "integer_pow", "iota", "is_finite", "le",
    "lgamma", "linalg", "log", "log1p", "log2", "log2p1", "logistic", "lt", "map", "max", "min", "mul", "mulhi", "ne",
    "neg", "nextafter", "one_minus_square", "optimization_barrier", "pad", "padtype_to_pads", "pbroadcast", "pcast",
    "platform_dependent", "pmax", "pmean", "pmin", "polygamma", "population_count", "pow", "ppermute", "pshuffle",
    "psum", "psum_scatter", "pswapaxes", "pvary", "ragged_all_to_all", "ragged_dot", "random_gamma_grad", "real",
    "reciprocal", "reduce", "reduce_and", "reduce_max", "reduce_min", "reduce_or", "reduce_precision", "reduce_prod",
    "reduce_sum", "reduce_window", "reduce_window_shape_tuple", "reduce_xor", "rem", "reshape", "rev", "round", "rsqrt",
    "scan", "scatter", "scatter_add", "scatter_apply", "scatter_max", "scatter_min", "scatter_mul", "scatter_sub",
    "select", "select_n", "shape_as_value", "shift_left", "shift_right_arithmetic", "shift_right_logical", "sign",
    "sin", "sinh", "sinpi", "slice", "slice_in_dim", "sort", "sort_key_val", "split", "sqrt", "square", "squeeze",
    "stack", "stop_gradient", "sub", "switch", "tan", "tanh", "tanpi", "tile", "top_k", "transpose", "unstack",
    "while_loop", "with_sharding_constraint", "zeta",
]
