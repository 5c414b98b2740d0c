"""Averages, quantiles, covariances and histograms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import asarray, linspace, ones_like, operand
from ramie.numpy._elementwise import as_float, clip
from ramie.numpy._layout import atleast_2d, ravel
from ramie.typing import ArrayLike, Axis, DTypeLike

Optional = ArrayLike | None


def average(
    a: ArrayLike, axis: Axis = None, weights: Optional = None, returned: bool = False, keepdims: bool = False
) -> Any:
    """The weighted mean, and if `returned` the sum of the weights. They have the shape of `a` or of the axes."""
    mean = _core.mean(a, axis, keepdims) if weights is None else _core.average(a, weights, axis, keepdims)
    if not returned:
        return mean
    each = ones_like(a, mean.dtype) if weights is None else operand(weights, mean.dtype)
    return mean, _core.broadcast_to(
        each.sum(axis, keepdims=keepdims) if each.shape == np.shape(a) else each.sum(), mean.shape
    )


def _quantiles(name: str, whole: int) -> Callable[..., Array]:
    def of_fractions(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axis = None,
        out: None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: Optional = None,
    ) -> Array:
        refuse(out=out, overwrite_input=overwrite_input)
        how = choose("method", method, _core.QuantileMethod.__members__)
        fractions = q if whole == 1 else _core.astype(q, np.float64) / whole
        return _core.quantile(a, fractions, axis, keepdims, how, name.startswith("nan"), weights)

    of_fractions.__name__ = of_fractions.__qualname__ = name
    of_fractions.__doc__ = f"The values below which `q` in {whole} of the elements lie."
    return of_fractions


quantile, nanquantile = _quantiles("quantile", 1), _quantiles("nanquantile", 1)
percentile, nanpercentile = _quantiles("percentile", 100), _quantiles("nanpercentile", 100)


def median(
    a: ArrayLike, axis: Axis = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    """The middle value."""
    return quantile(a, 0.5, axis, out, overwrite_input, keepdims=keepdims)


def nanmedian(
    a: ArrayLike, axis: Axis = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    """The middle value, without the NaNs."""
    return nanquantile(a, 0.5, axis, out, overwrite_input, keepdims=keepdims)


def cov(
    m: ArrayLike,
    y: Optional = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Optional = None,
    aweights: Optional = None,
    dtype: DTypeLike = None,
) -> Array:
    """The covariances of the rows, or else the columns, of `m` and `y`."""
    if fweights is not None and to_array(fweights).dtype.kind not in "iu":
        raise _core.Error("fweights must be integers")
    rows = [atleast_2d(x) if rowvar or np.ndim(x) < 2 else to_array(x).T for x in (m, y) if x is not None]
    data = operand(_core.concatenate(rows, 0), dtype)
    return _core.cov(data, not bias if ddof is None else ddof, fweights, aweights).squeeze()


def corrcoef(x: ArrayLike, y: Optional = None, rowvar: bool = True, dtype: DTypeLike = None) -> Array:
    """Pearson's correlations of the rows, or else the columns."""
    c = cov(x, y, rowvar, dtype=dtype)
    deviations = _core.sqrt(atleast_2d(c).diagonal().real)
    r = (c / deviations / deviations[:, None]).reshape(c.shape)
    return _core.make_complex(clip(r.real, -1, 1), clip(r.imag, -1, 1)) if r.dtype.kind == "c" else clip(r, -1, 1)


def bincount(x: ArrayLike, weights: Optional = None, minlength: int = 0, *, length: int | None = None) -> Array:
    """How often each number occurs, or the sum of its weights. Under a transform it needs `length`."""
    labels = to_array(x)
    return _core.bincount(labels.astype(int) if labels.dtype == bool else labels, weights, length, minlength)


def histogram_bin_edges(a: ArrayLike, bins: Any = 10, range: Any = None, weights: Optional = None) -> Array:
    """The edges themselves, or those of so many equal bins over the range: by default, that of the values."""
    x = as_float(a)
    if isinstance(bins, str):
        refuse(bins=bins)
    if np.ndim(bins) == 1:
        return asarray(bins, x.dtype)
    low, high = asarray((x.min(), x.max()) if range is None and x.size else (0, 1) if range is None else range, x.dtype)
    return asarray(linspace(low - (low == high) / 2, high + (low == high) / 2, bins + 1), x.dtype)


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, weights: Optional = None, density: bool | None = None
) -> tuple[Array, list[Array]]:
    """The weight or the density of the rows in each cell of a grid, and the edges along each axis."""
    columns = list(as_float(asarray(sample)).T)
    each = zip(
        columns,
        bins if np.iterable(bins) else [bins] * len(columns),
        [None] * len(columns) if range is None else range,
        strict=True,
    )
    edges = [histogram_bin_edges(*options) for options in each]
    counts = _core.histogram(columns, edges, asarray(1, int) if weights is None else weights)
    if density:
        counts = (
            as_float(counts).astype(
                _core.result_type([as_float(counts), *edges])[0] if weights is not None else edges[0].dtype
            )
            / counts.sum()
        )
        for axis, own in enumerate(edges):
            counts = counts / _core.expand_dims(_core.diff(own, 0), np.arange(1, len(edges) - axis))
    return counts, edges


def histogram(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: Optional = None, density: bool | None = None
) -> tuple[Array, Array]:
    """The weight or the density in each bin, as floats, and the edges."""
    if weights is not None and np.shape(weights) != np.shape(a):
        raise _core.Error(f"weights of shape {np.shape(weights)} do not match {np.shape(a)}")
    dtype = _core.divide(a, 1 if weights is None else weights).dtype
    amounts = asarray(1, dtype) if weights is None else ravel(weights).astype(dtype)
    counts, edges = histogramdd(ravel(a).astype(dtype)[:, None], [bins], [range], amounts, density)
    return counts, edges[0]


def histogram2d(
    x: ArrayLike, y: ArrayLike, bins: Any = 10, range: Any = None, weights: Optional = None, density: bool | None = None
) -> tuple[Array, ...]:
    """`histogramdd` of two coordinates, and the edges of each."""
    both = bins if np.iterable(bins) and len(list(bins)) == 2 else [bins, bins]
    counts, edges = histogramdd(_core.stack([x, y], -1), both, range, weights, density)
    return counts, *edges
