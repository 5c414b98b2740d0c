"""Polynomials, as their coefficients with the highest first."""

import math
from typing import Any

import numpy as np

from ramie import _core
from ramie._core import Array, to_array
from ramie.numpy._creation import arange, asarray, full
from ramie.numpy._elementwise import as_float
from ramie.numpy._layout import atleast_1d, concatenate
from ramie.numpy._sets import trim_zeros
from ramie.typing import ArrayLike


def polyval(p: ArrayLike, x: ArrayLike, *, unroll: int | None = None) -> Array:
    """The polynomial at `x`. Of integers it is an integer."""
    return _core.polyval(asarray(p), x)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The sum."""
    a, b = atleast_1d(a1, a2)
    return _core.add(
        *(_core.pad(x, [(max(len(a), len(b)) - len(x), 0, 0)] + [(0, 0, 0)] * (x.ndim - 1), 0) for x in (a, b))
    )


def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The difference."""
    return polyadd(a1, -_core.astype(a2, _core.result_type([to_array(a1), to_array(a2)])[0]))


def _trimmed(p: Array, wanted: bool) -> Array:
    shorter = trim_zeros(p, "f") if wanted else p
    return shorter if shorter.size else full(1, 0, p.dtype)


def polymul(a1: ArrayLike, a2: ArrayLike, *, trim_leading_zeros: bool = False) -> Array:
    """The product."""
    return _core.polymul(*(_trimmed(as_float(x), trim_leading_zeros) for x in atleast_1d(a1, a2)))


def polydiv(u: ArrayLike, v: ArrayLike, *, trim_leading_zeros: bool = False) -> tuple[Array, Array]:
    """The quotient and the remainder."""
    quotient, rest = _core.polydiv(*atleast_1d(u, v))
    noise = math.sqrt(np.finfo(np.promote_types(rest.dtype, "f4")).eps)
    return quotient, rest[-_trimmed(abs(rest) > noise, True).size :] if trim_leading_zeros else rest


def polyder(p: ArrayLike, m: int = 1) -> Array:
    """The m-th derivative."""
    x = as_float(p)
    if m < 0:
        raise _core.Error(f"m={m} must not be negative")
    return x if m == 0 else polyder(x[:-1] * arange(len(x) - 1, 0, -1, x.dtype), m - 1)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Array:
    """The m-th integral, with a constant for each."""
    x = as_float(p)
    for constant in _core.broadcast_to(0 if k is None else k, m):
        x = concatenate([x / arange(len(x), 0, -1, x.dtype), constant[None]])
    return x


def poly(seq_of_zeros: ArrayLike) -> Array:
    """The polynomial with these roots or, for a matrix, its eigenvalues."""
    zeros = atleast_1d(seq_of_zeros)
    if zeros.ndim == 1:
        return _core.poly(zeros) if zeros.size else full((), 1, as_float(zeros).dtype)
    return _core.poly(_core.eigvals(zeros))


def roots(p: ArrayLike, *, strip_zeros: bool = True) -> Array:
    """The complex roots. If leading zeros are kept, as under `jit` they must be, each gives a NaN."""
    x = as_float(atleast_1d(p))
    if strip_zeros or not x.size:
        return _core.roots(_trimmed(x, True))
    leading = _core.where((x != 0).any(), (x != 0).argmax(), len(x) - 1)
    own = _core.roots(_core.where((x != 0).any(), x[(arange(len(x)) + leading) % len(x)], 1))
    own = own[(own == 0).argsort()]  # Moving the zeros to the end added as many roots at 0.
    return _core.where(arange(len(own)) < len(own) - leading, own, complex(np.nan, np.nan))


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A row of N powers for each element."""
    if np.ndim(x) != 1:
        raise _core.Error(f"vander needs a vector, not shape {np.shape(x)}")
    return _core.vander(x, np.size(x) if N is None else N)[:, :: -1 if increasing else 1]


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial that fits best, with `full` what `lstsq` says of it, or else with `cov` its covariance."""
    places, values = as_float(x), as_float(y)
    weights = _core.broadcast_to(1 if w is None else w, len(places))
    powers = vander(places, deg + 1) * weights[:, None]
    scale = _core.vector_norm(powers, 2, 0, False)
    tolerance = len(places) * np.finfo(powers.dtype).eps if rcond is None else rcond
    fit, residuals, rank, singular = _core.lstsq(powers / scale, (values.T * weights).T, tolerance)
    fit = (fit.T / scale).T
    if full:
        return fit, residuals, rank, singular, asarray(tolerance)
    if not cov:
        return fit
    base = _core.inv((powers / scale).T @ (powers / scale)) / _core.outer(scale, scale)
    if cov != "unscaled" and len(places) <= deg + 1:
        raise _core.Error("a covariance needs more points than coefficients")
    factor = 1 if cov == "unscaled" else residuals / (len(places) - deg - 1)
    return fit, (base if values.ndim == 1 else base[..., None]) * factor
