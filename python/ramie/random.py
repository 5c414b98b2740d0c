"""Random numbers, as in `jax.random` and equal to its own. Every function takes a key or its two raw words.

A sampler's `shape` is by default that of its parameters.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ramie import _core, _dtypes
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie._omitted import explain_missing
from ramie.typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "PRNGKey", "ball", "bernoulli", "beta", "binomial", "bits", "categorical", "cauchy", "chisquare", "choice", "clone",
    "dirichlet", "double_sided_maxwell", "exponential", "f", "fold_in", "gamma", "generalized_normal", "geometric",
    "gumbel", "key", "key_data", "key_dtype", "key_impl", "laplace", "loggamma", "logistic", "lognormal", "maxwell",
    "multinomial", "multivariate_normal", "normal", "orthogonal", "pareto", "permutation", "poisson", "rademacher",
    "randint", "rayleigh", "split", "t", "triangular", "truncated_normal", "uniform", "wald", "weibull_min",
    "wrap_key_data",
]  # fmt: skip
__getattr__ = explain_missing(__name__)

_GENERATOR = "threefry2x32"


def key_dtype(impl_spec: str | None = None) -> Any:
    """The dtype of keys. There is one generator."""
    return choose("impl", impl_spec or _GENERATOR, {_GENERATOR: _dtypes.KEY})


def key_impl(keys: ArrayLike) -> str:
    """The generator's name."""
    return _GENERATOR


def key(seed: ArrayLike, *, impl: str | None = None) -> Array:
    """The key for an integer. Without `enable_x64` only its low 32 bits count, as in JAX."""
    key_dtype(impl)
    if isinstance(seed, int | np.integer) and _dtypes.resolve(int).itemsize == 4:
        seed = np.int64(seed).astype(np.uint32)
    return _core.random_key(seed)


def PRNGKey(seed: ArrayLike, *, impl: str | None = None) -> Array:
    """The raw words of `key(seed)`."""
    return key_data(key(seed, impl=impl))


def key_data(keys: ArrayLike) -> Array:
    """The two uint32 words of each key, along a new last axis."""
    return _core.random_key_data(keys)


def wrap_key_data(key_bits_array: ArrayLike, *, impl: str | None = None) -> Array:
    """The keys that have these words."""
    key_dtype(impl)
    return _core.random_wrap_key_data(key_bits_array)


def clone(key: ArrayLike) -> Array:
    """The same key."""
    return to_array(key)


def split(key: ArrayLike, num: int | Sequence[int] = 2) -> Array:
    """So many new keys, or an array of them of that shape."""
    shape = (num,) if np.ndim(num) == 0 else tuple(np.asarray(num, int))
    keys = _core.random_split(key, math.prod(shape))
    return keys if len(shape) == 1 else keys.reshape((*shape, *keys.shape[1:]))


def fold_in(key: ArrayLike, data: ArrayLike) -> Array:
    """The new key for one 32-bit integer."""
    return _core.random_fold_in(key, data)


def bits(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Uniform unsigned integers."""
    return _core.random_bits(key, shape, _dtypes.canonical(np.dtype(np.uint64)) if dtype is None else dtype)


def uniform(
    key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None, minval: ArrayLike = 0.0, maxval: ArrayLike = 1.0
) -> Array:
    """Uniform floats from `minval` up to but not including `maxval`."""
    return _core.random_uniform(key, shape, minval, maxval, dtype)


def normal(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Standard normal floats, or complex numbers with half of the variance in each part."""
    return _core.random_normal(key, shape, dtype)


def truncated_normal(
    key: ArrayLike, lower: ArrayLike, upper: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None
) -> Array:
    """Standard normal floats, strictly between the bounds."""
    return _core.random_truncated_normal(
        key, lower, upper, rnp.broadcast_shapes(rnp.shape(lower), rnp.shape(upper)) if shape is None else shape, dtype
    )


def _check_mode(mode: str | None) -> None:
    """Ramie's draws always reach as far into the tails as JAX's do in the mode "high"."""
    choose("mode", mode or "low", {"low": None, "high": None, "highest": None})


def gumbel(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None, mode: str | None = None) -> Array:
    """Standard Gumbel floats."""
    _check_mode(mode)
    return _core.random_gumbel(key, shape, dtype)


def bernoulli(key: ArrayLike, p: ArrayLike = 0.5, shape: Shape | None = None, mode: str = "low") -> Array:
    """True with probability `p`."""
    _check_mode(mode)
    return _core.random_bernoulli(key, p, shape)


def randint(key: ArrayLike, shape: Shape, minval: ArrayLike, maxval: ArrayLike, dtype: DTypeLike = None) -> Array:
    """Integers from `minval` up to but not including `maxval`."""
    return _core.random_randint(key, shape, minval, maxval, dtype)


def categorical(
    key: ArrayLike,
    logits: ArrayLike,
    axis: int = -1,
    shape: Shape | None = None,
    replace: bool = True,
    mode: str | None = None,
) -> Array:
    """Positions along an axis, with the probabilities softmax(logits)."""
    _check_mode(mode)
    return _core.random_categorical(key, logits, axis, shape, replace)


def permutation(key: ArrayLike, x: ArrayLike, axis: int = 0, independent: bool = False) -> Array:
    """`x` shuffled along an axis, each line on its own if `independent`. An integer stands for `arange(x)`."""
    return (_core.random_shuffle_lines if independent and rnp.ndim(x) else _core.random_permutation)(key, x, axis)


def choice(
    key: ArrayLike,
    a: ArrayLike,
    shape: Shape = (),
    replace: bool = True,
    p: ArrayLike | None = None,
    axis: int = 0,
    mode: str | None = None,
) -> Array:
    """Slices of `a` along an axis or, for an integer, numbers below it. `p` has a weight for each."""
    _check_mode(mode)
    return _core.random_choice(key, a, shape, replace, p, axis)


def exponential(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Exponential floats with a rate of 1."""
    return _core.random_exponential(key, shape, dtype)


def _standard(draw: Callable[..., Array], what: str) -> Callable[..., Array]:
    def sample(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
        return draw(key, (shape, dtype))

    sample.__doc__ = what
    return sample


cauchy = _standard(_core.random_cauchy, "Standard Cauchy floats.")
laplace = _standard(_core.random_laplace, "Standard Laplace floats.")
logistic = _standard(_core.random_logistic, "Standard logistic floats.")
maxwell = _standard(_core.random_maxwell, "The lengths of standard normal vectors in three dimensions.")
rademacher = _standard(_core.random_rademacher, "1 or -1.")


def gamma(key: ArrayLike, a: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Gamma floats with a scale of 1, which have a derivative in `a`."""
    return _core.random_gamma(key, a, (shape, dtype))


def loggamma(key: ArrayLike, a: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """The logarithms of gamma floats, which a small `a` does not make underflow."""
    return _core.random_loggamma(key, a, (shape, dtype))


def beta(key: ArrayLike, a: ArrayLike, b: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Beta floats, which have derivatives in `a` and `b`."""
    return _core.random_beta(key, a, b, (shape, dtype))


def dirichlet(key: ArrayLike, alpha: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Vectors along a last axis that sum to 1."""
    return _core.random_dirichlet(key, alpha, (shape, dtype))


def chisquare(key: ArrayLike, df: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Chi-squared floats."""
    return _core.random_chisquare(key, df, (shape, dtype))


def t(key: ArrayLike, df: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Student's t floats."""
    return _core.random_t(key, df, (shape, dtype))


def f(key: ArrayLike, dfnum: ArrayLike, dfden: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Fisher's F floats."""
    return _core.random_f(key, dfnum, dfden, (shape, dtype))


def lognormal(key: ArrayLike, sigma: ArrayLike = 1.0, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """The exponentials of normal floats."""
    return _core.random_lognormal(key, sigma, (shape, dtype))


def pareto(key: ArrayLike, b: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Pareto floats, from 1 up."""
    return _core.random_pareto(key, b, (shape, dtype))


def rayleigh(key: ArrayLike, scale: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Rayleigh floats."""
    return _core.random_rayleigh(key, scale, (shape, dtype))


def wald(key: ArrayLike, mean: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Inverse Gaussian floats."""
    return _core.random_wald(key, mean, (shape, dtype))


def triangular(
    key: ArrayLike,
    left: ArrayLike,
    mode: ArrayLike,
    right: ArrayLike,
    shape: Shape | None = None,
    dtype: DTypeLike = None,
) -> Array:
    """Floats whose density is a triangle."""
    return _core.random_triangular(key, left, mode, right, (shape, dtype))


def poisson(key: ArrayLike, lam: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Poisson counts with the mean `lam`."""
    return _core.random_poisson(key, lam, (shape, dtype))


def geometric(key: ArrayLike, p: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """The number of the first success."""
    return _core.random_geometric(key, p, (shape, dtype))


def binomial(key: ArrayLike, n: ArrayLike, p: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """The successes in `n` trials, as floats."""
    return _core.random_binomial(key, n, p, (shape, dtype))


def multinomial(
    key: ArrayLike, n: ArrayLike, p: ArrayLike, *, shape: Shape | None = None, dtype: DTypeLike = None
) -> Array:
    """The counts of `n` trials along the last axis of `p`, as floats."""
    return _core.random_multinomial(key, n, p, (shape, dtype))


def weibull_min(
    key: ArrayLike, scale: ArrayLike, concentration: ArrayLike, shape: Shape = (), dtype: DTypeLike = None
) -> Array:
    """Weibull floats."""
    return _core.random_weibull_min(key, scale, concentration, (shape or None, dtype))


def generalized_normal(key: ArrayLike, p: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Floats with a density in proportion to exp(-abs(x) ** p)."""
    return _core.random_generalized_normal(key, p, (shape, dtype))


def double_sided_maxwell(
    key: ArrayLike, loc: ArrayLike, scale: ArrayLike, shape: Shape = (), dtype: DTypeLike = None
) -> Array:
    """Maxwell floats of either sign. As in JAX, the axes of the parameters come after `shape`."""
    each = rnp.broadcast_shapes(rnp.shape(loc), rnp.shape(scale))
    whole = (*(np.broadcast_shapes(shape) or each), *each)
    for_size, for_sign = split(key)
    size = maxwell(for_size, whole, dtype)
    return rademacher(for_sign, whole, size.dtype) * size * scale + loc


def ball(key: ArrayLike, d: int, p: ArrayLike = 2, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Vectors of `d` floats, uniform within the unit ball of the `p`-norm."""
    return _core.random_ball(key, d, p, (shape, dtype))


def orthogonal(key: ArrayLike, n: int, shape: Shape = (), dtype: DTypeLike = None, m: int | None = None) -> Array:
    """Matrices of n x m, uniform among those with orthonormal rows or columns."""
    return _core.random_orthogonal(key, n, n if m is None else m, (shape, dtype))


def multivariate_normal(
    key: ArrayLike,
    mean: ArrayLike,
    cov: ArrayLike,
    shape: Shape | None = None,
    dtype: DTypeLike = None,
    method: str = "cholesky",
) -> Array:
    """Normal vectors along a last axis. The methods "eigh" and "svd" can take a singular covariance."""
    if choose("method", method, {"cholesky": True, "eigh": False, "svd": False}):
        return _core.random_multivariate_normal(key, mean, cov, (shape, dtype))
    values, vectors = _core.eigh(cov, None) if method == "eigh" else _core.svd(cov, False)[1::-1]
    like = rnp.zeros_like(mean + values)
    unit = _core.random_multivariate_normal(key, like, rnp.eye(values.shape[-1], dtype=like.dtype), (shape, dtype))
    return rnp.astype(mean + (vectors @ (_core.sqrt(values) * unit)[..., None])[..., 0], unit.dtype)
