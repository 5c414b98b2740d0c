"""Making arrays."""

import contextlib
import warnings
from typing import Any, cast

import numpy as np

from ramie import _core, _dtypes, _exchange, tree
from ramie._arguments import choose
from ramie._core import Array, Buffer, Device
from ramie._devices import device_put
from ramie._holder import Holder
from ramie.typing import ArrayLike, DTypeLike, Shape


def placed(x: Array, device: Any) -> Array:
    return x if device is None else cast(Array, device_put(x, device))


def _of_any_object(value: Any, dtype: DTypeLike) -> Array:
    if isinstance(value, Array | Buffer | Holder) or type(value) in (bool, int, float, complex):
        if dtype is None:
            return _core.to_array(value)
        return _core.with_dtype(value, dtype, False) if type(value) is int else _core.astype(value, dtype)
    if isinstance(value, list | tuple):
        leaves = tree.leaves(value, lambda x: x is None)
        if any(leaf is None for leaf in leaves):
            raise _core.Error("None cannot be an element of an array")
        if any(isinstance(leaf, Array | Buffer) for leaf in leaves):
            stacked = _core.stack([_of_any_object(item, dtype) for item in value], 0)
            return _core.astype(stacked, stacked.dtype)
        if dtype is not None:
            return _dtypes.from_numpy(np.array(value, dtype=_dtypes.resolve(dtype)), dtype)
        kinds = {type(leaf): leaf for leaf in leaves if not isinstance(leaf, np.ndarray)}
        if leaves and all(isinstance(leaf, np.generic | int | float | complex) for leaf in kinds.values()):
            samples = [
                *kinds.values(),
                *(np.zeros((), t) for t in {x.dtype for x in leaves if isinstance(x, np.ndarray)}),
            ]
            common = _core.result_type([_core.to_array(x) for x in samples])[0]
            if _dtypes.is_inexact(common):
                return _dtypes.from_numpy(np.array(value), common)
    if hasattr(type(value), "__jax_array__"):
        return _of_any_object(value.__jax_array__(), dtype)
    if _exchange.is_on_gpu(value):
        return _exchange.from_foreign(value, dtype)
    if hasattr(type(value), "__dlpack__") and not isinstance(value, np.ndarray):
        with contextlib.suppress(TypeError):  # One on an accelerator may still know its way to NumPy.
            return _exchange.from_foreign(value, dtype)
    return _dtypes.from_numpy(np.asanyarray(value), dtype)


def asarray(
    a: Any, dtype: DTypeLike = None, order: str | None = None, *, copy: bool | None = None, device: Device | None = None
) -> Array:
    """An array from a number, nested lists, or anything that NumPy takes. Data from elsewhere is always copied."""
    if copy is False and not (isinstance(a, Array) and (dtype is None or a.dtype == _dtypes.resolve(dtype))):
        raise _core.Error("copy=False is not possible: the data must be copied to become this array")
    x = _of_any_object(a, dtype)
    if copy and isinstance(a, Array | Holder) and not x._is_traced:
        x = _core.where(True, x, x)  # New memory, which outlives a donation of the old.
    return placed(x, device)


def array(
    object: Any,
    dtype: DTypeLike = None,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    device: Device | None = None,
) -> Array:
    """As `asarray`, but by default a copy, with at least `ndmin` axes."""
    x = asarray(object, dtype, copy=copy or None, device=device)
    return _core.reshape(x, (1,) * (ndmin - x.ndim) + x.shape)


def operand(x: ArrayLike, dtype: DTypeLike) -> Array:
    """An array or a number in a dtype, if one is given. NumPy's data goes there directly, with all its digits."""
    return asarray(x if isinstance(x, np.ndarray | np.generic) else _core.to_array(x), dtype)


def copy(a: ArrayLike, order: str | None = None) -> Array:
    """The same values in memory of their own."""
    return array(a)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array from another library's. It is a copy, since the other could still write to its own.

    On a GPU the copy stays there, and `copy=False` shares the memory.
    """
    if copy is False and not isinstance(x, Array) and _exchange.is_on_gpu(x):
        return placed(_exchange.from_gpu(x, copy=False), device)
    if isinstance(x, Array) or copy is False:
        return asarray(x, copy=copy, device=device)
    return placed(_exchange.from_foreign(x), device)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = False, device: Device | None = None) -> Array:
    """`x` in another dtype. Floats saturate to integers, and NaN becomes 0."""
    target = float if dtype is None else dtype
    exact = operand(x, getattr(x, "dtype", None))
    if exact.dtype.kind == "c" and _dtypes.resolve(target).kind not in "cb":
        warnings.warn("casting complex values to real discards the imaginary part", np.exceptions.ComplexWarning, 2)
    return asarray(_core.astype(exact, target), copy=copy or None, device=device)


def full(shape: Shape, fill_value: ArrayLike, dtype: DTypeLike = None, *, device: Device | None = None) -> Array:
    """An array of one value."""
    return placed(_core.full(shape, asarray(fill_value, dtype), None), device)


def zeros(shape: Shape, dtype: DTypeLike = None, *, device: Device | None = None, out_sharding: Any = None) -> Array:
    """An array of zeros."""
    return full(shape, 0, float if dtype is None else dtype, device=device or out_sharding)


def ones(shape: Shape, dtype: DTypeLike = None, *, device: Device | None = None, out_sharding: Any = None) -> Array:
    """An array of ones."""
    return full(shape, 1, float if dtype is None else dtype, device=device or out_sharding)


def full_like(
    a: Any, fill_value: ArrayLike, dtype: DTypeLike = None, shape: Shape | None = None, *, device: Device | None = None
) -> Array:
    """An array of one value, by default with the shape and dtype of `a`."""
    like = a if hasattr(a, "dtype") and not isinstance(a, np.ndarray | np.generic) else _core.to_array(a)
    weak = dtype is None and getattr(like, "weak_type", False)
    target = like.dtype if dtype is None else dtype
    value = _core.with_dtype(operand(fill_value, target), target, weak)
    if isinstance(like, Array) and shape is None:  # It lies and varies as `a` does.
        return placed(
            _core.full_like(
                _core.with_dtype(_core.real(like) if like.dtype.kind == "c" else like, target, weak), value
            ),
            device,
        )
    if isinstance(like, Array) and like.memory_kind == "host":
        value = _core.put_in_memory(value, "host")
    return full(like.shape if shape is None else shape, value, device=device)


def zeros_like(a: Any, dtype: DTypeLike = None, shape: Shape | None = None, *, device: Device | None = None) -> Array:
    """Zeros, by default with the shape and dtype of `a`."""
    return full_like(a, 0, dtype, shape, device=device)


def ones_like(a: Any, dtype: DTypeLike = None, shape: Shape | None = None, *, device: Device | None = None) -> Array:
    """Ones, by default with the shape and dtype of `a`."""
    return full_like(a, 1, dtype, shape, device=device)


def arange(
    start: ArrayLike,
    stop: ArrayLike | None = None,
    step: ArrayLike | None = None,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
) -> Array:
    """Values from `start` up to but not including `stop`. With one bound, from 0 up to that."""
    bounds = (0, start) if stop is None else (start, stop)
    return placed(_core.arange(*bounds, 1 if step is None else step, dtype), device)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Any:
    """`num` evenly spaced values, and with `retstep` their spacing."""
    values = placed(_core.moveaxis(_core.linspace(start, stop, num, endpoint, dtype), 0, axis), device)
    return (values, _core.subtract(stop, start) / (num - endpoint or np.nan)) if retstep else values


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Array:
    """`base` to evenly spaced powers."""
    powers = linspace(_widened(start), stop, num, endpoint, axis=axis)
    return asarray(_core.pow(base, powers), dtype or _core.divide(start, stop).dtype, device=device)


def _widened(x: ArrayLike) -> Array:
    return _core.to_array(x) * _core.astype(1, np.float64)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Array:
    """`num` values with equal ratios."""
    target = _dtypes.resolve(dtype or _core.divide(start, stop).dtype)
    ratio = _widened(stop) / start * (1 + 0j if target.kind == "c" else 1)
    values = start * _core.exp(linspace(0, _core.log(ratio), num, endpoint))
    values = values if _dtypes.is_inexact(target) else _core.floor(values + 1e-9 * abs(values))
    return asarray(_core.moveaxis(values, 0, axis), target, device=device)


def eye(
    N: int, M: int | None = None, k: int | Array = 0, dtype: DTypeLike = None, *, device: Device | None = None
) -> Array:
    """A matrix with ones on the k-th diagonal."""
    diagonal = arange(N if M is None else M) - arange(N)[:, None] == k if isinstance(k, Array) else None
    return placed(_core.eye(N, M, k, dtype) if diagonal is None else astype(diagonal, dtype), device)


def identity(n: int, dtype: DTypeLike = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype)


def tril(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros above the k-th diagonal of its last two axes."""
    return _core.tril(m, k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros below the k-th diagonal of its last two axes."""
    return _core.triu(m, k)


def tri(N: int, M: int | None = None, k: ArrayLike = 0, dtype: DTypeLike = None) -> Array:
    """A matrix with ones on and below the k-th diagonal."""
    diagonal = arange(N if M is None else M) - arange(N)[:, None]
    return astype(diagonal <= k, dtype)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """The k-th diagonal of a matrix, or the matrix that has a vector there."""
    x = _core.to_array(v)
    if x.ndim not in (1, 2):
        raise _core.Error(f"diag needs a vector or a matrix, not an array of shape {x.shape}")
    if x.ndim == 2:
        return _core.diagonal(x, k, 0, 1)
    row = _core.pad(x, [(max(k, 0), max(-k, 0), 0)], 0)
    return _core.where(eye(row.size, k=k, dtype=bool), row, False)


def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    """For each vector, its values along one axis of a grid. With "xy", the first two axes are swapped."""
    if any(np.ndim(x) != 1 for x in xi):
        raise _core.Error("meshgrid needs vectors")
    axes = list(range(len(xi)))
    if choose("indexing", indexing, {"xy": True, "ij": False}):
        axes[:2] = reversed(axes[:2])
    lines = [
        _core.reshape(x, [-1 if i == axis else 1 for i in range(len(xi))]) for x, axis in zip(xi, axes, strict=True)
    ]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return tuple(line if sparse else _core.broadcast_to(line, shape) for line in lines)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The matrix with the elements on its k-th diagonal."""
    return diag(_core.reshape(v, np.size(v)), k)


def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0) -> Array:
    """A copy of what NumPy reads there."""
    return asarray(np.frombuffer(buffer, dtype, count, offset), dtype)


def fromstring(string: str, dtype: DTypeLike = float, count: int = -1, *, sep: str) -> Array:
    """The numbers that NumPy reads in a text."""
    return asarray(np.fromstring(string, dtype, count, sep=sep), dtype)


def load(file: Any, *args: Any, **kwargs: Any) -> Any:
    """What NumPy loads, with a lone array as Ramie's. NumPy saves bfloat16 as pairs of bytes."""
    loaded = np.load(file, *args, **kwargs)
    if not isinstance(loaded, np.ndarray) or (loaded.dtype.kind not in "biufc" and loaded.dtype != "V2"):
        return loaded
    return asarray(loaded.view(_dtypes.BFLOAT16) if loaded.dtype == "V2" else loaded)


def _window(make: Any) -> Any:
    def window(M: int) -> Array:
        return asarray(make(M))

    window.__name__, window.__doc__ = make.__name__, f"NumPy's {make.__name__} window of M points."
    return window


bartlett, blackman, hamming, hanning = map(_window, (np.bartlett, np.blackman, np.hamming, np.hanning))


def kaiser(M: int, beta: ArrayLike) -> Array:
    """Kaiser's window of M points."""
    heights = _core.sqrt(1 - linspace(-1, 1, M) ** 2) if M > 1 else ones(max(M, 0))
    return _core.i0e(beta * heights) / _core.i0e(beta) * _core.exp(_core.abs(beta) * (heights - 1))
