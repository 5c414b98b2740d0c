"""The methods of `Array` that are written in Python."""

import copyreg
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ramie import _core, _dtypes, _exchange, sharding, tree
from ramie import numpy as rnp
from ramie._arguments import out_of_range, refuse, without_wrapping
from ramie._core import Array
from ramie._jit import typeof
from ramie.lax._indexing import applied
from ramie.typing import ArrayLike, DTypeLike

_FROM_NUMPY = (
    "all any argmax argmin argpartition argsort astype choose clip conj conjugate copy cumprod cumsum diagonal dot max "
    "mean min nonzero prod ptp ravel repeat round searchsorted sort squeeze std sum swapaxes take trace var"
)


class Selection:
    """What `x.at[index]` gives. An update returns a new array; where indices repeat, updates apply in order.

    `indices_are_sorted` and `unique_indices` are promises that change no result.
    """

    def __init__(self, x: Array, index: Any) -> None:
        self._x = x
        self._index = index

    def _chosen(self, wrap_negative_indices: bool) -> _core.Selection:
        if wrap_negative_indices:
            return _core.select(self._x, self._index)
        items = self._index if isinstance(self._index, tuple) else (self._index,)
        is_position = (isinstance(item, Array | np.ndarray | np.integer | int) for item in items)
        return _core.select(
            self._x, tuple(without_wrapping(x) if flag else x for x, flag in zip(items, is_position, strict=True))
        )

    def get(
        self,
        *,
        mode: Any = None,
        fill_value: ArrayLike | None = None,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        wrap_negative_indices: bool = True,
    ) -> Array:
        return _core.read(self._chosen(wrap_negative_indices), out_of_range(mode, "clip"), fill_value)

    @staticmethod
    def _update(how: str) -> Callable[..., Array]:
        def update(
            self: "Selection",
            values: ArrayLike,
            *,
            mode: Any = None,
            indices_are_sorted: bool = False,
            unique_indices: bool = False,
            wrap_negative_indices: bool = True,
        ) -> Array:
            given = rnp.asarray(values)
            if given.dtype in (np.float64, np.complex128) and self._x.dtype in (np.float32, np.complex64):
                given = given.astype(np.complex64 if given.dtype == np.complex128 else np.float32)  # C++ would widen.
            return _core.update(self._chosen(wrap_negative_indices), how, given, out_of_range(mode, "drop"))

        return update

    set = _update("set")
    add = _update("add")
    multiply = mul = _update("multiply")
    min = _update("min")
    max = _update("max")

    def subtract(self, values: ArrayLike, **options: Any) -> Array:
        return self.add(-rnp.asarray(values, rnp.result_type(self._x, values)), **options)

    def divide(self, values: ArrayLike, **options: Any) -> Array:
        return self._x / Selection(rnp.ones_like(self._x), self._index).multiply(values, **options)

    def power(self, values: ArrayLike, **options: Any) -> Array:
        return self._x ** Selection(rnp.ones_like(self._x), self._index).multiply(values, **options)

    def apply(self, func: Callable[[Array], Array], **options: Any) -> Array:
        return applied(func, self._x, Selection(rnp.zeros_like(self._x, int), self._index).add(1, **options))


class At:
    def __init__(self, x: Array) -> None:
        self._x = x

    def __getitem__(self, index: Any) -> Selection:
        return Selection(self._x, index)


def _scalar(x: Array) -> Any:
    if x.ndim > 0:
        raise _core.Error(f"only an array of rank 0 converts to a Python number, not one of shape {x.shape}")
    return x._item()


def _index(x: Array) -> int:
    if x.dtype.kind not in "iu":
        raise _core.Error(f"only an integer converts to an index, not {x.dtype}")
    return operator.index(_scalar(x))


def _number(x: Array) -> Any:
    if x._has_derivative:  # `math.sin(x)` would drop it without a word.
        raise _core.TracerError(
            "a traced array cannot become a float, which no transform can follow; use ramie.numpy, or x.item()"
        )
    return _scalar(x)


def _bool(x: Array) -> bool:
    if x.size != 1:
        raise _core.Error(f"the truth of an array of shape {x.shape} is ambiguous; use any or all")
    return x._truth()


def _len(x: Array) -> int:
    if x.ndim == 0:
        raise _core.Error("an array of rank 0 has no length, and cannot be iterated over")
    return x.shape[0]


def _iter(x: Array) -> Iterator[Array]:
    return (x[i] for i in range(len(x)))


def _as_numpy(x: Array, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    return np.asarray(x._numpy(), dtype=dtype, copy=copy)


def _repr(x: Array) -> str:
    if tables := _core.tables_behind(x):
        return tables
    if x._is_traced:
        return f"Traced<{x.dtype}{list(x.shape)}>"
    if x.dtype is _dtypes.KEY:
        return f"Array({x.shape}, dtype={x.dtype}) overlaying:\n{_core.random_key_data(x)}"
    elements = np.array2string(x._numpy(), separator=", ", prefix="Array(") if x.size else f"[], shape={x.shape}"
    return f"Array({elements}, dtype={x.dtype}{', weak_type=True' if x.weak_type else ''})"


def _format(x: Array, spec: str) -> str:
    return format(str(x) if x._is_traced or x.ndim or x.dtype is _dtypes.KEY else x._item(), spec)


def _setitem(x: Array, index: object, value: object) -> None:
    raise _core.Error("arrays are immutable; write x = x.at[index].set(value)")


def _one_or_many(args: tuple[Any, ...]) -> Any:
    return args[0] if len(args) == 1 else args


def _reshape(x: Array, *shape: Any, order: str = "C") -> Array:
    return rnp.reshape(x, _one_or_many(shape), order)


def _block_until_ready(x: Array) -> Array:
    _core.wait_for(x)
    return x


def _namespace(x: Array, *, api_version: str | None = None) -> Any:
    refuse(
        api_version=None
        if api_version in ("2021.12", "2022.12", "2023.12", "2024.12", rnp.__array_api_version__)
        else api_version
    )
    return rnp


def _view(x: Array, dtype: DTypeLike = None) -> Array:
    """The same bytes in another dtype. The last axis changes in length as the width does."""
    target = _dtypes.resolve(x.dtype if dtype is None else dtype)
    if target == x.dtype:
        return x
    if x.dtype.kind == "c":
        parts = _view(rnp.stack([x.real, x.imag], -1).reshape(*x.shape[:-1], 2 * (x.shape or (1,))[-1]), target)
        return parts if x.ndim else parts.reshape(())
    if target.kind == "c":
        parts = _view(rnp.atleast_1d(x), np.finfo(target).dtype)
        parts = parts.reshape(*parts.shape[:-1], parts.shape[-1] // 2, 2) if x.ndim else parts.reshape(2)
        return _core.make_complex(parts[..., 0], parts[..., 1])
    old, new = x.dtype.itemsize, target.itemsize
    if old != new and (x.ndim == 0 or x.shape[-1] * old % new):
        raise _core.Error(f"the last axis of {x.dtype}{list(x.shape)} cannot be cut into elements of {target}")
    if old == new and bool not in (x.dtype, target):
        return _core.bitcast(x, target)
    words = x.astype("u1") if x.dtype == bool else _core.bitcast(x, f"u{old}")
    narrow, wide = sorted((old, new))
    shifts = rnp.arange(0, 8 * wide, 8 * narrow, dtype=f"u{wide}")
    if new > old:
        pieces = words.astype(shifts.dtype).reshape(*x.shape[:-1], x.shape[-1] // len(shifts), len(shifts))
        words = (pieces << shifts).sum(-1).astype(shifts.dtype)
    elif new < old:
        words = (words[..., None] >> shifts).astype(f"u{new}").reshape(*x.shape[:-1], x.shape[-1] * len(shifts))
    return words != 0 if target.kind == "b" else _core.bitcast(words, target)


def _restore(data: np.ndarray[Any, Any], weak: bool) -> Array:
    return _core.with_dtype(_dtypes.from_numpy(data, data.dtype), data.dtype, weak)


def _pickled(x: Array) -> tuple[Any, ...]:
    if x.dtype is _dtypes.KEY:
        return _core.random_wrap_key_data, (_core.random_key_data(x),)
    return _restore, (x._numpy(), x.weak_type)


def _as_method(function: Callable[..., Array]) -> Callable[..., Array]:
    """NumPy's own functions call an object's method, and pass `out=None`."""

    def method(x: Array, *args: Any, out: None = None, **kwargs: Any) -> Array:
        refuse(out=out)
        return function(x, *args, **kwargs)

    method.__doc__ = function.__doc__
    return method


def _core_function(name: str) -> Any:
    return getattr(_core, name)


def install() -> None:
    copyreg.pickle(type(_core.sin), lambda f: (_core_function, (f.__name__,)))
    copyreg.pickle(_core.PyTreeDef, lambda t: (tree.structure, (t.unflatten([0] * t.num_leaves),)))
    members: dict[str, Any] = {name: _as_method(getattr(rnp, name)) for name in _FROM_NUMPY.split()}
    members |= {
        "__abs__": _as_method(rnp.abs),
        "__neg__": _as_method(rnp.negative),
        "__pos__": rnp.positive,
        "__invert__": _as_method(rnp.invert),
        "__divmod__": rnp.divmod,
        "__rdivmod__": lambda x, other: rnp.divmod(other, x),
        "__round__": lambda x, ndigits=None: rnp.round(x).astype(int) if ndigits is None else rnp.round(x, ndigits),
        "__bool__": _bool,
        "__float__": lambda x: float(_number(x)),
        "__complex__": lambda x: complex(_number(x)),
        "__int__": lambda x: int(_scalar(x)),
        "__index__": _index,
        "__len__": _len,
        "__iter__": _iter,
        "__setitem__": _setitem,
        "__hash__": None,
        "__repr__": _repr,
        "__str__": lambda x: (
            _repr(x) if x._is_traced or x.dtype is _dtypes.KEY or _core.tables_behind(x) else str(x._numpy())
        ),
        "__format__": _format,
        "__array__": _as_numpy,
        "__array_priority__": 100,
        "__array_namespace__": _namespace,
        "__dlpack__": _exchange.to_dlpack,
        "__dlpack_device__": _exchange.dlpack_device,
        "__cuda_array_interface__": property(_exchange.cuda_array_interface),
        "__reduce__": _pickled,
        "__copy__": rnp.copy,
        "__deepcopy__": lambda x, memo: rnp.copy(x),
        "at": property(At),
        "T": property(rnp.transpose),
        "mT": property(rnp.matrix_transpose),
        "real": property(rnp.real),
        "imag": property(rnp.imag),
        "itemsize": property(lambda x: x.dtype.itemsize),
        "nbytes": property(lambda x: x.size * x.dtype.itemsize),
        "item": lambda x, *index: (
            x.ravel()[index[0]] if index and np.ndim(_one_or_many(index)) == 0 else x[_one_or_many(index)]
        )._item(),
        "tolist": lambda x: x._numpy().tolist(),
        "tobytes": lambda x: x._numpy().tobytes(),
        "flatten": rnp.ravel,
        "compress": lambda x, condition, *args, **kwargs: rnp.compress(condition, x, *args, **kwargs),
        "byteswap": lambda x: (
            _core.flip(_view(x[..., None], np.uint8).reshape(*x.shape, -1, x.real.itemsize), -1)
            .reshape(*x.shape, -1)
            .view(x.dtype)[..., 0]
        ),
        "aval": property(typeof),
        "copy_to_host_async": lambda x: None,
        "reshape": _reshape,
        "transpose": lambda x, *axes: rnp.transpose(x, _one_or_many(axes) if axes else None),
        "view": _view,
        "devices": lambda x: x.sharding.device_set,
        "sharding": property(sharding.sharding_of),
        "addressable_shards": property(lambda x: [sharding.Shard(*each) for each in _core.addressable_shards(x)]),
        "is_fully_replicated": property(lambda x: x.sharding.is_fully_replicated),
        "is_fully_addressable": property(lambda x: x.sharding.is_fully_addressable),
        "to_device": lambda x, device, stream=None: rnp.asarray(x, device=device),
        "block_until_ready": _block_until_ready,
    }
    for name, member in members.items():
        setattr(Array, name, member)
