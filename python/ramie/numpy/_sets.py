"""Results whose size depends on values. Under `jit` and `vmap` they need `size`, to which they are cut or filled."""

from typing import Any, NamedTuple

from ramie import _core
from ramie._arguments import normalize_axis
from ramie._core import Array, to_array
from ramie.numpy._layout import atleast_1d, concatenate, ravel
from ramie.typing import ArrayLike, Axis

Fill = ArrayLike | None


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def nonzero(a: ArrayLike, *, size: int | None = None, fill_value: Any = None) -> tuple[Array, ...]:
    """For each axis, the positions of the nonzero elements. The fill may be a tuple with one for each."""
    if not isinstance(fill_value, tuple):
        return tuple(_core.nonzero(a, size, fill_value))
    own = _core.nonzero(a, size, -1)
    return tuple(_core.where(x < 0, fill, x) for x, fill in zip(own, fill_value, strict=True))


def flatnonzero(a: ArrayLike, *, size: int | None = None, fill_value: Fill = None) -> Array:
    """`nonzero` of the flattened array."""
    return nonzero(ravel(a), size=size, fill_value=fill_value)[0]


def argwhere(a: ArrayLike, *, size: int | None = None, fill_value: Any = None) -> Array:
    """`nonzero`, with a row for each element."""
    return _core.stack(nonzero(atleast_1d(a), size=size, fill_value=fill_value), -1)[:, : to_array(a).ndim]


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, *, size: int | None = None, fill_value: ArrayLike = 0
) -> Array:
    """The slices along an axis where a vector holds."""
    return _core.compress(condition, ravel(a) if axis is None else a, axis or 0, size, fill_value)


def extract(condition: ArrayLike, arr: ArrayLike, *, size: int | None = None, fill_value: ArrayLike = 0) -> Array:
    """The elements where the condition holds."""
    return compress(ravel(condition), arr, size=size, fill_value=fill_value)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axis = None) -> Array:
    """Without the zeros at the front, "f", and at the back, "b"."""
    x = to_array(filt)
    if not trim or set(trim.lower()) - {"f", "b"}:
        raise _core.Error(f"trim={trim!r} is not supported; the choices are f, b and fb")
    for each in range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis:
        used = nonzero(filt)[normalize_axis(each, x.ndim)]
        first = int(used.min()) if used.size and "f" in trim.lower() else 0
        last = 0 if not used.size else int(used.max()) + 1 if "b" in trim.lower() else None
        x = x[(slice(None),) * (each % x.ndim) + (slice(first, last),)]
    return x


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    size: int | None = None,
    fill_value: Fill = None,
    sorted: bool = True,
) -> Any:
    """The distinct values in order and, if asked: where each first is, which each element is, and their counts."""
    values, *others = _core.unique(ar, axis, equal_nan, size, fill_value)
    asked = [x for x, wanted in zip(others, (return_index, return_inverse, return_counts), strict=True) if wanted]
    return (values, *asked) if asked else values


def unique_all(x: ArrayLike, /, *, size: int | None = None, fill_value: Fill = None) -> UniqueAllResult:
    """All that `unique` can give. In these four, each NaN is distinct."""
    return UniqueAllResult(*_core.unique(x, None, False, size, fill_value))


def unique_counts(x: ArrayLike, /, *, size: int | None = None, fill_value: Fill = None) -> UniqueCountsResult:
    """The distinct values and their counts."""
    return UniqueCountsResult(*unique_all(x, size=size, fill_value=fill_value)[::3])


def unique_inverse(x: ArrayLike, /, *, size: int | None = None, fill_value: Fill = None) -> UniqueInverseResult:
    """The distinct values, and which each element is."""
    return UniqueInverseResult(*unique_all(x, size=size, fill_value=fill_value)[::2])


def unique_values(x: ArrayLike, /, *, size: int | None = None, fill_value: Fill = None) -> Array:
    """The distinct values."""
    return unique_all(x, size=size, fill_value=fill_value).values


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    method: str = "auto",
) -> Array:
    """Whether each element is among the test elements."""
    return _core.isin(element, test_elements) ^ invert


def _distinct_where(x: Array, holds: Any, size: int | None, fill_value: Fill) -> Array:
    every = unique_counts(x, size=x.size)
    kept = holds(every.values) & (every.counts > 0)
    least = compress(kept, every.values, size=1)[0]
    return compress(kept, every.values, size=size, fill_value=least if fill_value is None else fill_value)


def union1d(ar1: ArrayLike, ar2: ArrayLike, *, size: int | None = None, fill_value: Fill = None) -> Any:
    """The distinct values that are in either."""
    return unique(concatenate([ar1, ar2], None), size=size, fill_value=fill_value)


def setdiff1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, *, size: int | None = None, fill_value: Fill = None
) -> Array:
    """The distinct values of the first that are not in the second. With `assume_unique` they keep their order."""
    x = ravel(ar1)
    if assume_unique:
        return compress(~isin(x, ar2), x, size=size, fill_value=0 if fill_value is None else fill_value)
    return _distinct_where(x, lambda values: ~isin(values, ar2), size, fill_value)


def setxor1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, *, size: int | None = None, fill_value: Fill = None
) -> Array:
    """The distinct values that are in just one."""
    return _distinct_where(concatenate([ar1, ar2], None), lambda x: ~(isin(x, ar1) & isin(x, ar2)), size, fill_value)


def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    size: int | None = None,
    fill_value: Fill = None,
) -> Any:
    """The distinct values that are in both and, if asked, where each first is in each."""
    a, b = (ravel(x).astype(_core.result_type([to_array(ar1), to_array(ar2)])[0]) for x in (ar1, ar2))
    values = _distinct_where(a, lambda x: isin(x, b), size, fill_value)
    if not return_indices:
        return values
    orders = [_core.argsort(x, 0, False) for x in (a, b)]
    return values, *(
        order[_core.searchsorted(x[order], values, False)] for x, order in zip((a, b), orders, strict=True)
    )
