"""Random numbers, as in `jax.random` and equal to its own. A key is a uint32 array of shape (2,)."""

import math
from collections.abc import Sequence

import numpy as np

from ramie import _core, _dtypes
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie.typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "PRNGKey", "bernoulli", "beta", "bits", "categorical", "choice", "exponential", "fold_in", "gamma", "gumbel", "key",
    "key_data", "loggamma", "multivariate_normal", "normal", "permutation", "poisson", "randint", "split",
    "truncated_normal", "uniform", "wrap_key_data",
]  # fmt: skip


def key(seed: ArrayLike) -> Array:
    """The key for an integer. Without `enable_x64` only its low 32 bits count, as in JAX."""
    if isinstance(seed, int | np.integer) and _dtypes.resolve(int).itemsize == 4:
        seed = np.int64(seed).astype(np.uint32)
    return _core.key(seed)


PRNGKey = key


def key_data(keys: ArrayLike) -> Array:
    """The words of keys, which in Ramie are the keys themselves."""
    return to_array(keys)


wrap_key_data = key_data


def split(key: ArrayLike, num: int | Sequence[int] = 2) -> Array:
    """So many new keys, or an array of them of that shape."""
    shape = (num,) if np.ndim(num) == 0 else tuple(np.asarray(num))
    return _core.split_key(key, math.prod(shape)).reshape(*shape, 2)


def fold_in(key: ArrayLike, data: ArrayLike) -> Array:
    """The new key for one 32-bit integer."""
    return _core.fold_in(key, data)


def bits(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Uniform unsigned integers."""
    return _core.bits(key, shape, _dtypes.canonical(np.dtype(np.uint64)) if dtype is None else dtype)


def uniform(
    key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None, minval: ArrayLike = 0.0, maxval: ArrayLike = 1.0
) -> Array:
    """Uniform floats from `minval` up to but not including `maxval`."""
    return _core.uniform(key, shape, minval, maxval, dtype)


def normal(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Standard normal floats."""
    return _core.normal(key, shape, dtype)


def truncated_normal(
    key: ArrayLike, lower: ArrayLike, upper: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None
) -> Array:
    """Standard normal floats, strictly between the bounds."""
    return _core.truncated_normal(
        key, lower, upper, rnp.broadcast_shapes(rnp.shape(lower), rnp.shape(upper)) if shape is None else shape, dtype
    )


def gumbel(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Standard Gumbel floats."""
    return _core.gumbel(key, shape, dtype)


def bernoulli(key: ArrayLike, p: ArrayLike = 0.5, shape: Shape | None = None) -> Array:
    """True with probability `p`."""
    return _core.bernoulli(key, p, shape)


def randint(key: ArrayLike, shape: Shape, minval: ArrayLike, maxval: ArrayLike, dtype: DTypeLike = None) -> Array:
    """Integers from `minval` up to but not including `maxval`."""
    return _core.randint(key, shape, minval, maxval, dtype)


def categorical(key: ArrayLike, logits: ArrayLike, axis: int = -1, shape: Shape | None = None) -> Array:
    """Positions along an axis, with the probabilities softmax(logits)."""
    return _core.categorical(key, logits, axis, shape)


def permutation(key: ArrayLike, x: ArrayLike, axis: int = 0) -> Array:
    """`x` shuffled along an axis or, for an integer, `arange(x)` shuffled."""
    return _core.permutation(key, x, axis)


def choice(
    key: ArrayLike, a: ArrayLike, shape: Shape = (), replace: bool = True, p: ArrayLike | None = None, axis: int = 0
) -> Array:
    """Slices of `a` along an axis or, for an integer, numbers below it. `p` has a weight for each."""
    return _core.choice(key, a, shape, replace, p, axis)


def exponential(key: ArrayLike, shape: Shape = (), dtype: DTypeLike = None) -> Array:
    """Exponential floats with a rate of 1."""
    return _core.exponential(key, shape, dtype)


def gamma(key: ArrayLike, a: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Gamma floats with a scale of 1, which have a derivative in `a`."""
    return _core.gamma(key, a, shape, dtype)


def loggamma(key: ArrayLike, a: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """The logarithms of gamma floats, which a small `a` does not make underflow."""
    return _core.loggamma(key, a, shape, dtype)


def beta(key: ArrayLike, a: ArrayLike, b: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Beta floats, which have derivatives in `a` and `b`."""
    return _core.beta(key, a, b, shape, dtype)


def poisson(key: ArrayLike, lam: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = None) -> Array:
    """Poisson counts with the mean `lam`."""
    return _core.poisson(key, lam, shape, dtype)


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
        return _core.multivariate_normal(key, mean, cov, shape, dtype)
    values, vectors = _core.eigh(cov, None) if method == "eigh" else _core.svd(cov, False)[1::-1]
    like = rnp.zeros_like(mean + values)
    unit = _core.multivariate_normal(key, like, rnp.eye(values.shape[-1], dtype=like.dtype), shape, dtype)
    return rnp.astype(mean + (vectors @ (_core.sqrt(values) * unit)[..., None])[..., 0], unit.dtype)
