"""Densities and masses, as in `jax.scipy.stats`: `norm.logpdf(x, loc, scale)`, `poisson.pmf(k, mu)`."""

from collections.abc import Callable
from typing import Generic, ParamSpec

from ramie import _core
from ramie._core import Array, to_array
from ramie.typing import ArrayLike

__all__ = [
    "bernoulli",
    "beta",
    "cauchy",
    "expon",
    "gamma",
    "laplace",
    "multivariate_normal",
    "norm",
    "poisson",
    "t",
    "uniform",
]

P = ParamSpec("P")


class Continuous(Generic[P]):
    """A distribution with a density."""

    def __init__(self, logpdf: Callable[P, Array]) -> None:
        self.logpdf = logpdf

    def pdf(self, *args: P.args, **kwargs: P.kwargs) -> Array:
        return _core.exp(self.logpdf(*args, **kwargs))


class Discrete(Generic[P]):
    """A distribution on the integers."""

    def __init__(self, logpmf: Callable[P, Array]) -> None:
        self.logpmf = logpmf

    def pmf(self, *args: P.args, **kwargs: P.kwargs) -> Array:
        return _core.exp(self.logpmf(*args, **kwargs))


@Continuous
def norm(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.normal_logpdf(x, loc, scale)


@Continuous
def uniform(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.uniform_logpdf(x, loc, scale)


@Continuous
def expon(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.exponential_logpdf(x, loc, scale)


@Continuous
def laplace(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.laplace_logpdf(x, loc, scale)


@Continuous
def cauchy(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.cauchy_logpdf(x, loc, scale)


@Continuous
def t(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.t_logpdf(x, df, loc, scale)


@Continuous
def gamma(x: ArrayLike, a: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.gamma_logpdf(x, a, loc, scale)


@Continuous
def beta(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    return _core.beta_logpdf(x, a, b, loc, scale)


@Continuous
def multivariate_normal(x: ArrayLike, mean: ArrayLike, cov: ArrayLike) -> Array:
    mean, cov = to_array(mean), to_array(cov)
    if cov.ndim > 0:
        return _core.multivariate_normal_logpdf(x, mean, cov)
    each = norm.logpdf(x, mean, _core.sqrt(cov))
    return _core.sum(each, -1, False) if mean.ndim > 0 else each


@Discrete
def bernoulli(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    return _core.bernoulli_logpmf(_core.subtract(k, loc), p)


@Discrete
def poisson(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    return _core.poisson_logpmf(_core.subtract(k, loc), mu)
