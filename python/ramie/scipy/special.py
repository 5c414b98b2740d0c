"""Special functions."""

import math
from fractions import Fraction
from typing import Any

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import refuse
from ramie._core import (
    Array,
    beta,
    betainc,
    betaincinv,
    betaln,
    boxcox,
    boxcox1p,
    cosm1,
    dawsn,
    digamma,
    entr,
    erf,
    erfc,
    erfcinv,
    erfcx,
    erfinv,
    exp1,
    expi,
    expn,
    fresnel,
    gamma,
    gammainc,
    gammaincc,
    gammainccinv,
    gammaincinv,
    gammasgn,
    i0,
    i0e,
    i1,
    i1e,
    kl_div,
    kn,
    loggamma,
    logit,
    multigammaln,
    ndtr,
    ndtri,
    ndtri_exp,
    owens_t,
    poch,
    polygamma,
    rel_entr,
    sici,
    spence,
    wofz,
    xlog1py,
    xlogy,
)
from ramie._omitted import explain_missing
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike, Axis

__all__ = [
    "bernoulli", "beta", "betainc", "betaincinv", "betaln", "boxcox", "boxcox1p", "comb", "cosm1", "dawsn", "digamma",
    "entr", "erf", "erfc", "erfcinv", "erfcx", "erfinv", "exp1", "expi", "expit", "expn", "factorial", "fresnel",
    "gamma", "gammainc", "gammaincc", "gammainccinv", "gammaincinv", "gammaln", "gammasgn", "i0", "i0e", "i1", "i1e",
    "kl_div", "kn", "log_ndtr", "log_softmax", "loggamma", "logit", "logsumexp", "multigammaln", "ndtr", "ndtri",
    "ndtri_exp", "owens_t", "poch", "polygamma", "rel_entr", "sici", "softmax", "spence", "sph_harm_y", "wofz",
    "xlog1py", "xlogy", "zeta",
]  # fmt: skip
__getattr__ = explain_missing(__name__)

expit = _core.logistic
gammaln = _core.lgamma


def logsumexp(
    a: ArrayLike,
    axis: Axis = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    where: ArrayLike | None = None,
) -> Any:
    """log(sum(b * exp(a))), without overflow; or the logarithm of the sum's size, and its sign."""
    x = as_float(a)
    if b is None and not return_sign and x.dtype.kind != "c":
        return _core.logsumexp(x, axis, keepdims, where)
    weights = 1 if b is None else b
    x = _core.where(_core.logical_and(weights, True if where is None else where), x, -math.inf)
    shift = _core.stop_gradient(_core.max(x.real, axis, True, None, -math.inf))
    shift = _core.where(_core.isfinite(shift), shift, 0)
    total = _core.sum(_core.exp(x - shift) * weights, axis, keepdims)
    is_empty = total == 0  # Its slope is 0, rather than NaN.
    size = _core.where(is_empty, 1, abs(total) if return_sign else total)
    logarithm = _core.where(is_empty, -math.inf, _core.log(size)) + shift.reshape(total.shape)
    return (logarithm, _core.sign(total)) if return_sign else logarithm


def softmax(x: ArrayLike, /, *, axis: Axis = None) -> Array:
    """exp(x), scaled to sum to 1 over the axes: by default, all."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, /, *, axis: Axis = None) -> Array:
    """The logarithm of `softmax`."""
    return _core.log_softmax(x, axis)


def log_ndtr(x: ArrayLike, series_order: int = 3) -> Array:
    """The logarithm of `ndtr`, which is accurate whatever the order."""
    return _core.log_ndtr(x)


def zeta(x: ArrayLike, q: ArrayLike | None = None) -> Array:
    """Hurwitz's zeta function or, without `q`, Riemann's. `x` must be at least 1."""
    return _core.zeta(x, 1 if q is None else q)


def factorial(n: ArrayLike, exact: bool = False) -> Array:
    """gamma(n + 1), or 0 below 0."""
    refuse(exact=exact)
    return _core.where(_core.less(n, 0), 0, gamma(_core.maximum(as_float(n), 0) + 1))


def comb(N: ArrayLike, k: ArrayLike, *, repetition: bool = False) -> Array:
    """The number of ways to choose k of N."""
    return (
        _core.where(_core.equal(k, 0) & _core.greater_equal(N, 0), 1, _core.comb(_core.add(N, k) - 1, k))
        if repetition
        else _core.comb(N, k)
    )


def bernoulli(n: int) -> Array:
    """Bernoulli's numbers from 0 to n."""
    if n < 0:
        raise _core.Error(f"n must not be negative, and is {n}")
    numbers = [Fraction(1)]
    for m in range(1, n + 1):
        numbers.append(-sum((math.comb(m + 1, k) * each for k, each in enumerate(numbers)), Fraction()) / (m + 1))
    return rnp.asarray(list(map(float, numbers)), float)


def sph_harm_y(
    n: ArrayLike, m: ArrayLike, theta: ArrayLike, phi: ArrayLike, diff_n: None = None, n_max: int | None = None
) -> Array:
    """The spherical harmonic of degree n and order m, at the polar angle theta and the azimuth phi."""
    refuse(diff_n=diff_n)
    return _core.sph_harm_y(n, m, theta, phi)
