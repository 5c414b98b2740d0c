"""The rules for elementwise primitives, products, linear algebra and random numbers."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.extend.random
import numpy as np

from ramie import _core, lax
from ramie._core import Array
from ramie._dtypes import KEY
from ramie._vmap import vmap
from ramie.jax._importer import Context, Unsupported, dtype_of, rule

_SAME_NAMES = """
    abs acos acosh acospi add asin asinh asinpi atan atan2 atan2pi atanh atanpi bessel_i0e bessel_i1e cbrt ceil clz
    complex cos cosh cospi digamma div eq erf erf_inv erfc exp exp2 exp2m1 expm1 floor fma fmuladd ge gt igamma
    igamma_grad_a igammac imag is_finite le lgamma log log1p log2 log2p1 logistic lt max min mulhi ne neg nextafter
    one_minus_square polygamma population_count pow random_gamma_grad real rem rsqrt select_n shift_left
    shift_right_arithmetic shift_right_logical sign sin sinh sinpi sqrt square sub tan tanh tanpi zeta
"""
_OTHER_NAMES = {
    "add_any": "add",
    "and": "bitwise_and",
    "not": "bitwise_not",
    "or": "bitwise_or",
    "regularized_incomplete_beta": "betainc",
    "xor": "bitwise_xor",
}
for _name in (*_SAME_NAMES.split(), *_OTHER_NAMES):
    rule(_name)(getattr(lax, _OTHER_NAMES.get(_name, _name)))
rule("conj", ignoring="input_dtype")(lax.conj)


@rule("mul")
def _mul(x: Array, y: Array, *, out_dtype: Any = None) -> Array:
    return x * y if out_dtype is None else x.astype(dtype_of(out_dtype)) * y.astype(dtype_of(out_dtype))


@rule("clamp")
def _clamp(low: Array, x: Array, high: Array) -> Array:
    return lax.min(lax.max(x, low), high)


@rule("integer_pow")
def _integer_pow(x: Array, *, y: int) -> Array:
    return lax.integer_pow(x, y)


@rule("round")
def _round(x: Array, *, rounding_method: int) -> Array:
    return lax.round(x, lax.RoundingMethod(int(rounding_method)))


@rule("reduce_precision")
def _reduce_precision(x: Array, *, exponent_bits: int, mantissa_bits: int) -> Array:
    return lax.reduce_precision(x, exponent_bits, mantissa_bits)


@rule("convert_element_type")
def _convert(x: Array, *, new_dtype: Any) -> Array:
    return lax.real(x) if x.dtype.kind == "c" and dtype_of(new_dtype).kind != "c" else x


@rule("bitcast_convert_type")
def _bitcast(x: Array, *, new_dtype: Any) -> Array:
    return lax.bitcast_convert_type(x, dtype_of(new_dtype))


def _in_total_order(compare: Callable[..., Array]) -> Callable[..., Array]:
    def rank(x: Array) -> Array:
        if x.dtype.kind in "biu":
            return x
        bits = _core.bitcast(x, f"i{x.dtype.itemsize}")
        return _core.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)

    return lambda x, y: compare(rank(x), rank(y))


for _name in ("eq", "le", "lt"):
    rule(f"{_name}_to")(_in_total_order(getattr(lax, _name)))


def _factors(at: Context, x: Array, y: Array, precision: Any) -> list[Array]:
    """In the wider of their own dtype and the result's. Every `Precision` is met, but an algorithm says more."""
    if not (precision is None or isinstance(precision, tuple) or precision is jax.lax.DotAlgorithmPreset.DEFAULT):
        raise Unsupported(f"a product by the algorithm {precision}")
    result = dtype_of(at.result)
    if x.dtype == y.dtype and x.dtype.kind == result.kind and x.dtype.itemsize > result.itemsize:
        return [x, y]
    return [x.astype(result), y.astype(result)]


@rule("dot_general", ignoring="preferred_element_type")
def _dot_general(at: Context, x: Array, y: Array, *, dimension_numbers: Any, precision: Any) -> Array:
    left, right = _factors(at, x, y, precision)
    return lax.dot_general(left, right, dimension_numbers)


@rule("conv_general_dilated", ignoring="preferred_element_type")
def _convolution(
    at: Context,
    x: Array,
    y: Array,
    *,
    window_strides: Any,
    padding: Any,
    lhs_dilation: Any,
    rhs_dilation: Any,
    dimension_numbers: Any,
    feature_group_count: int,
    batch_group_count: int,
    precision: Any,
) -> Array:
    images, kernel = _factors(at, x, y, precision)
    axes = lax.ConvDimensionNumbers(*dimension_numbers)
    return lax.conv_general_dilated(
        images,
        kernel,
        window_strides,
        padding,
        lhs_dilation,
        rhs_dilation,
        axes,
        feature_group_count,
        batch_group_count,
    )


@rule("fft")
def _fft(x: Array, *, fft_type: Any, fft_lengths: Any) -> Array:
    return lax.fft(x, fft_type.name, fft_lengths)


@rule("cholesky")
def _cholesky(x: Array) -> Array:
    return lax.linalg.cholesky(x, symmetrize_input=False)


rule("lu")(lambda x: lax.linalg.lu(x))


@rule("lu_pivots_to_permutation")
def _permutation(pivots: Array, *, permutation_size: int) -> Array:
    return lax.linalg.lu_pivots_to_permutation(pivots, permutation_size)


@rule("qr", ignoring="use_magma")
def _qr(x: Array, *, pivoting: bool, full_matrices: bool) -> tuple[Array, ...]:
    return lax.linalg.qr(x, pivoting=pivoting, full_matrices=full_matrices)


@rule("eigh", ignoring="algorithm sort_eigenvalues")
def _eigh(x: Array, *, lower: bool, subset_by_index: Any) -> tuple[Array, Array]:
    return lax.linalg.eigh(x, lower=lower, symmetrize_input=False, subset_by_index=subset_by_index)


@rule("eig", ignoring="implementation enable_eigvec_derivs")
def _eig(x: Array, *, compute_left_eigenvectors: bool, compute_right_eigenvectors: bool) -> list[Array]:
    return lax.linalg.eig(
        x, compute_left_eigenvectors=compute_left_eigenvectors, compute_right_eigenvectors=compute_right_eigenvectors
    )


@rule("schur", ignoring="select_callable")
def _schur(x: Array, *, compute_schur_vectors: bool, sort_eig_vals: bool) -> tuple[Array, ...]:
    return lax.linalg.schur(x, compute_schur_vectors=compute_schur_vectors, sort_eig_vals=sort_eig_vals)


@rule("svd", ignoring="algorithm subset_by_index")  # A true subset has another shape, which is refused.
def _svd(x: Array, *, full_matrices: bool, compute_uv: bool) -> list[Array]:
    if not compute_uv:
        return [_core.svdvals(x)]
    u, values, vh = _core.svd(x, full_matrices)
    return [values, u, vh]


@rule("triangular_solve")
def _triangular_solve(
    a: Array, b: Array, *, left_side: bool, lower: bool, transpose_a: bool, conjugate_a: bool, unit_diagonal: bool
) -> Array:
    return lax.linalg.triangular_solve(
        a,
        b,
        left_side=left_side,
        lower=lower,
        transpose_a=transpose_a,
        conjugate_a=conjugate_a,
        unit_diagonal=unit_diagonal,
    )


@rule("tridiagonal_solve")
def _tridiagonal_solve(dl: Array, d: Array, du: Array, b: Array, *, perturb_singular: bool = False) -> Array:
    return lax.linalg.tridiagonal_solve(dl, d, du, b, perturb_singular=perturb_singular)


def _for_each(f: Callable[..., Array], *operands: Array) -> Array:
    """A function of scalars, over arrays of one shape. A key that it gives becomes a word."""
    result = functools.reduce(lambda inner, _: vmap(inner), operands[0].shape, f)(*operands)
    return _core.bitcast(result, np.uint64) if result.dtype is KEY else result


@rule("random_seed", ignoring="impl")  # Another generator has another dtype, which is refused.
def _seed(seeds: Array) -> Array:
    return _for_each(_core.random_key, seeds)


@rule("random_wrap", ignoring="impl")
def _wrap(at: Context, words: Array) -> Array:
    return _core.bitcast(_core.random_wrap_key_data(words), dtype_of(at.result))


@rule("random_unwrap")
def _unwrap(keys: Array) -> Array:
    return _core.random_key_data(_core.bitcast(keys, KEY))


@rule("random_fold_in")
def _fold_in(at: Context, keys: Array, data: Array) -> Array:
    keys, data = (_core.broadcast_to(x, at.result.shape) for x in (keys, data))
    return _for_each(_core.random_fold_in, _core.bitcast(keys, KEY), data)


def _by_the_older_scheme(at: Context, keys: Array, f: Callable[[Any], Any]) -> Array:
    """With `jax_threefry_partitionable` off the counters are others, which JAX knows best."""
    words = _unwrap(keys)
    each = functools.reduce(lambda inner, _: jax.vmap(inner), keys.shape, f)
    return at.through_jax(each, [words], [jax.ShapeDtypeStruct(words.shape, words.dtype)])[0]


@rule("random_split")
def _split(at: Context, keys: Array, *, shape: Any) -> Array:
    if not at.setting("jax_threefry_partitionable"):
        split = jax.extend.random.threefry_prng_impl.split
        return _wrap(at, _by_the_older_scheme(at, keys, lambda key: split(key, shape)))
    count = int(np.prod(shape))
    return _for_each(lambda key: _core.random_split(key, count), _core.bitcast(keys, KEY)).reshape(at.result.shape)


@rule("random_bits")
def _bits(at: Context, keys: Array, *, bit_width: int, shape: Any, num_streams: int = 1) -> Array | list[Array]:
    if num_streams > 1:
        return _streams(at, keys, bit_width, shape, num_streams)
    if not at.setting("jax_threefry_partitionable"):
        draw = jax.extend.random.threefry_prng_impl.random_bits
        return _by_the_older_scheme(at, keys, lambda key: draw(key, bit_width, shape))
    return _for_each(lambda key: _core.random_bits(key, shape, f"uint{bit_width}"), _core.bitcast(keys, KEY))


def _streams(at: Context, keys: Array, bit_width: int, shape: Any, count: int) -> list[Array]:
    """Each block gives two words, and more come from the blocks of split keys."""
    blocks = count * (2 if bit_width == 64 else 1) // 2
    if blocks > 1 and not at.setting("jax_threefry_partitionable"):
        raise Unsupported("several streams of random bits without jax_threefry_partitionable")

    def block(i: int, key: Array) -> Array:
        return _core.random_bits(key if blocks == 1 else _core.random_split(key, blocks)[i], shape, np.uint64)

    pairs = [_for_each(functools.partial(block, i), _core.bitcast(keys, KEY)) for i in range(blocks)]
    return pairs if bit_width == 64 else [word for pair in pairs for word in (pair >> 32, pair)]


@rule("threefry2x32")
def _threefry(*words: Array) -> list[Array]:
    key, counter = (high.astype(np.uint64) << 32 | low.astype(np.uint64) for high, low in (words[:2], words[2:]))
    block = _core.threefry(key, counter)
    return [block >> 32, block]


@rule("iota_2x32_shape")
def _counters(*, shape: Any) -> list[Array]:
    counters = lax.iota(np.uint64, int(np.prod(shape))).reshape(shape)
    return [counters >> 32, counters]
