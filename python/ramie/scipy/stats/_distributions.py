"""Each distribution is a module of functions, whose arguments after the first are those of its definition here."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

from ramie import _core
from ramie import numpy as rnp
from ramie._core import Array, to_array
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike

Function: TypeAlias = Callable[..., Array]
Parameters: TypeAlias = tuple[Any, ...]

# Whether it is the upper tail, and whether its logarithm.
_TAILS = {"cdf": (False, False), "logcdf": (False, True), "sf": (True, False), "logsf": (True, True)}
_INVERSES = {"ppf": (False, False), "isf": (True, False)}


def _module(name: str, **functions: Function) -> Any:
    module = sys.modules[f"{__package__}.{name}"] = ModuleType(f"{__package__}.{name}")
    vars(module).update(functions)
    for kind in ("pdf", "pmf"):
        if log := functions.get("log" + kind):
            setattr(module, kind, lambda *args, _log=log, **named: _core.exp(_log(*args, **named)))
    return module


def _family(prefix: str) -> Callable[[Callable[..., Parameters]], Any]:
    """The core's functions with that prefix. The decorated function makes their parameters of SciPy's."""

    def define(parameters: Callable[..., Parameters]) -> Any:
        def of_value(function: Function, *tail: tuple[bool, bool]) -> Function:
            return lambda x, *args, **named: function(x, *parameters(*args, **named), *tail)

        def of_probability(function: Function, tail: tuple[bool, bool]) -> Function:
            return lambda q, *args, **named: function(q, *parameters(*args, **named), tail)

        functions = {"logpdf": of_value(getattr(_core, prefix + "_logpdf"))}
        if cdf := getattr(_core, prefix + "_cdf", None):
            functions |= {name: of_value(cdf, tail) for name, tail in _TAILS.items()}
        if quantile := getattr(_core, prefix + "_quantile", None):
            functions |= {name: of_probability(quantile, tail) for name, tail in _INVERSES.items()}
        return _module(parameters.__name__, **functions)

    return define


@_family("normal")
def norm(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("uniform")
def uniform(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("exponential")
def expon(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("laplace")
def laplace(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("cauchy")
def cauchy(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("logistic")
def logistic(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("gumbel")
def gumbel_r(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return ((loc, scale),)


@_family("t")
def t(df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return df, (loc, scale)


@_family("gamma")
def gamma(a: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return a, (loc, scale)


@_family("beta")
def beta(a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return a, b, (loc, scale)


@_family("pareto")
def pareto(b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return b, (loc, scale)


@_family("gennorm")
def gennorm(beta: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return beta, (loc, scale)


@_family("truncnorm")
def truncnorm(a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return a, b, (loc, scale)


@_family("gamma")
def chi2(df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Parameters:
    return _core.divide(df, 2), (loc, _core.multiply(scale, 2))


@_family("vonmises")
def vonmises(kappa: ArrayLike) -> Parameters:
    return (kappa,)


@_family("wrapcauchy")
def wrapcauchy(c: ArrayLike) -> Parameters:
    return (c,)


def _mirrored(name: str) -> Function:
    return lambda x, loc=0, scale=1: getattr(gumbel_r, name)(-as_float(x), -as_float(loc), scale)


gumbel_l = _module(
    "gumbel_l",
    logpdf=_mirrored("logpdf"),
    cdf=_mirrored("sf"),
    logcdf=_mirrored("logsf"),
    sf=_mirrored("cdf"),
    logsf=_mirrored("logcdf"),
    ppf=lambda p, loc=0, scale=1: -gumbel_r.isf(p, -as_float(loc), scale),
)


def _dirichlet(x: ArrayLike, alpha: ArrayLike) -> Array:
    """As in SciPy, the vectors are along the first axis, and may lack their last element."""
    points = _core.moveaxis(as_float(x), 0, -1)
    if points.shape[-1] == rnp.size(alpha) - 1:
        points = _core.concatenate([points, 1 - _core.sum(points, -1, True)], -1)
    return _core.dirichlet_logpdf(points, alpha)


def _multivariate_normal(x: ArrayLike, mean: ArrayLike, cov: ArrayLike) -> Array:
    mean, cov = to_array(mean), to_array(cov)
    if cov.ndim > 0:
        return _core.multivariate_normal_logpdf(x, mean, cov)
    each = _core.normal_logpdf(x, (mean, _core.sqrt(cov)))
    return _core.sum(each, -1, False) if mean.ndim > 0 else each


def _poisson_entropy(mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """By its sum for a small mean, and else by its asymptotic series."""
    given = as_float(mu)
    mean = given.astype("float64")
    log_mass = _core.poisson_logpmf(rnp.arange(256), mean[..., None])
    series = _core.log(2 * rnp.pi * rnp.e * mean) / 2 - rnp.polyval(
        rnp.asarray([9 / 80, 19 / 360, 1 / 24, 1 / 12, 0], "float64"), 1 / mean
    )
    entropy = _core.where(mean < 150, -_core.sum(_core.exp(log_mass) * log_mass, -1, False), series)
    return _core.where(mean == 0, 0, entropy).astype(given.dtype) + rnp.zeros_like(loc, given.dtype)


def _bernoulli_cdf(k: ArrayLike, p: ArrayLike) -> Array:
    return _core.where(_core.less(k, 0), 0, _core.where(_core.less(k, 1), 1 - as_float(p), 1))


def _bernoulli_ppf(q: ArrayLike, p: ArrayLike) -> Array:
    at = as_float(_core.add(q, rnp.zeros_like(p)))
    return _core.where((at >= 0) & (at <= 1), (at > 1 - as_float(p)).astype(at.dtype), rnp.nan)


dirichlet = _module("dirichlet", logpdf=_dirichlet)
multivariate_normal = _module("multivariate_normal", logpdf=_multivariate_normal)
multinomial = _module("multinomial", logpmf=lambda x, n, p: _core.multinomial_logpmf(x, n, p))
bernoulli = _module(
    "bernoulli",
    logpmf=lambda k, p, loc=0: _core.bernoulli_logpmf(_core.subtract(k, loc), p),
    cdf=_bernoulli_cdf,
    ppf=_bernoulli_ppf,
)
binom = _module("binom", logpmf=lambda k, n, p, loc=0: _core.binomial_logpmf(_core.subtract(k, loc), n, p))
betabinom = _module(
    "betabinom", logpmf=lambda k, n, a, b, loc=0: _core.betabinomial_logpmf(_core.subtract(k, loc), n, a, b)
)
nbinom = _module("nbinom", logpmf=lambda k, n, p, loc=0: _core.negative_binomial_logpmf(_core.subtract(k, loc), n, p))
geom = _module("geom", logpmf=lambda k, p, loc=0: _core.geometric_logpmf(_core.subtract(k, loc), p))
poisson = _module(
    "poisson",
    logpmf=lambda k, mu, loc=0: _core.poisson_logpmf(_core.subtract(k, loc), mu),
    cdf=lambda k, mu, loc=0: _core.poisson_cdf(_core.subtract(k, loc), mu, _TAILS["cdf"]),
    sf=lambda k, mu, loc=0: _core.poisson_cdf(_core.subtract(k, loc), mu, _TAILS["sf"]),
    entropy=_poisson_entropy,
)
