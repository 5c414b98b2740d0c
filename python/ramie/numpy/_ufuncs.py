"""Elementwise functions with NumPy's methods: `add.reduce`, `maximum.accumulate`, `multiply.outer` and so on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import normalize_axis, refuse
from ramie._core import Array, to_array
from ramie.numpy._creation import arange, asarray, full, ones, operand
from ramie.numpy._mapping import vectorize
from ramie.typing import ArrayLike, Axis, DTypeLike


class ufunc:
    """An elementwise function. Its methods take the elements in order, unless it has a reduction of its own."""

    def __init__(
        self, function: Callable[..., Any], nin: int = 2, nout: int = 1, identity: Any = None, **own: Any
    ) -> None:
        self._function, self._own = function, own
        self.nin, self.nout, self.nargs, self.identity = nin, nout, nin, identity
        self.__name__, self.__doc__ = function.__name__, function.__doc__

    def __call__(self, *args: ArrayLike, out: Any = None, where: Any = None) -> Any:
        if out is not None or where is not None:
            refuse(out=out, where=where)
        return self._function(*args)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _operand(self, a: ArrayLike, dtype: DTypeLike) -> Array:
        if (self.nin, self.nout) != (2, 1):
            raise _core.Error(f"{self.__name__} does not make one result of two operands")
        x = operand(a, dtype)
        return x.astype(self(x, x).dtype) if dtype is None else x

    def reduce(
        self,
        a: ArrayLike,
        axis: Axis = 0,
        dtype: DTypeLike = None,
        out: None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> Array:
        """The function of all the elements along the axes."""
        refuse(out=out)
        x = self._operand(a, dtype)
        if "reduce" in self._own:
            return asarray(self._own["reduce"](x, axis, keepdims, where, initial), dtype)
        axes = range(x.ndim) if axis is None else [normalize_axis(each, x.ndim) for each in np.atleast_1d(axis)]
        kept = [size for i, size in enumerate(x.shape) if i not in axes]

        def in_turn(y: ArrayLike) -> Array:
            return _core.moveaxis(_core.broadcast_to(y, x.shape), axes, range(len(axes))).reshape(
                np.prod([x.shape[i] for i in axes], dtype=int), *kept
            )

        items, chosen = in_turn(x), in_turn(True if where is None else where)
        initial = self.identity if initial is None else initial
        if initial is None and (where is not None or not len(items)):
            raise _core.Error(f"{self.__name__} has no identity, so this needs `initial`")
        first, skipped = (items[0], 1) if initial is None else (full(kept, _core.astype(initial, x.dtype)), 0)

        def step(total: Array, each: tuple[Array, Array]) -> tuple[Array, None]:
            return _core.where(each[1], self(total, each[0]).astype(x.dtype), total), None

        total = _core.scan(step, (first, (items[skipped:], chosen[skipped:])), None, False)[0]
        return _core.expand_dims(total, axes if keepdims else ())

    def accumulate(self, a: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: None = None) -> Array:
        """The running totals along an axis."""
        refuse(out=out)
        x = self._operand(a, dtype)
        if "accumulate" in self._own:
            return asarray(self._own["accumulate"](x, axis, False), dtype)
        return _core.moveaxis(self._totals(_core.moveaxis(x, axis, 0), arange(x.shape[axis]) == 0), 0, axis)

    def _totals(self, items: Array, starts_anew: Array) -> Array:
        def step(total: Array, each: tuple[Array, Array]) -> tuple[Array, Array]:
            return (_core.where(each[1], each[0], self(total, each[0]).astype(items.dtype)),) * 2

        return to_array(_core.scan(step, (ones(items.shape[1:], items.dtype), (items, starts_anew)), None, False)[1])

    def reduceat(self, a: ArrayLike, indices: Any, axis: int = 0, dtype: DTypeLike = None, out: None = None) -> Array:
        """`reduce` from each of the positions up to the next."""
        refuse(out=out)
        items = _core.moveaxis(self._operand(a, dtype), axis, 0)
        starts = asarray(indices, int)
        ends = _core.concatenate([starts[1:], full(1, len(items))], 0)
        shape = (-1,) + (1,) * (items.ndim - 1)

        def step(i: Array, totals: Array) -> Array:
            return _core.where(
                ((i > starts) & (i < ends)).reshape(shape), self(totals, items[i]).astype(items.dtype), totals
            )

        return _core.moveaxis(_core.fori_loop(0, len(items), step, items[starts], None), 0, axis)

    def outer(self, A: ArrayLike, B: ArrayLike, /) -> Any:
        """The function of each element of A with each of B."""
        return self(_core.expand_dims(A, range(-np.ndim(B), 0)), B)

    def at(self, a: ArrayLike, indices: Any, b: ArrayLike | None = None, /, *, inplace: bool = True) -> Array:
        """`a` with the function applied at the indices, once for each time that they occur. `inplace` must be False."""
        refuse(inplace=inplace)
        x = to_array(a)
        if "at" in self._own:
            return to_array(getattr(x.at[indices], self._own["at"])(_core.astype(b, x.dtype)))
        places = arange(x.size).reshape(x.shape).at[indices].get(mode="fill", fill_value=x.size)
        others = () if b is None else (_core.broadcast_to(b, places.shape).ravel(),)

        def step(flat: Array, each: tuple[Array, ...]) -> tuple[Array, None]:
            return flat.at[each[0]].set(self(flat[each[0]], *each[1:]).astype(x.dtype)), None

        return to_array(_core.scan(step, (x.ravel(), (places.ravel(), *others)), None, False)[0]).reshape(x.shape)


def frompyfunc(func: Callable[..., Any], /, nin: int, nout: int, *, identity: Any = None) -> ufunc:
    """A function of scalars, as a `ufunc`."""
    return ufunc(vectorize(func), nin, nout, identity)


add = ufunc(_core.add, identity=0, reduce=_core.sum, accumulate=_core.cumsum, at="add")
multiply = ufunc(_core.multiply, identity=1, reduce=_core.prod, accumulate=_core.cumprod, at="multiply")
maximum = ufunc(_core.maximum, reduce=_core.max, accumulate=_core.cummax, at="max")
minimum = ufunc(_core.minimum, reduce=_core.min, accumulate=_core.cummin, at="min")
subtract = ufunc(_core.subtract, at="subtract")
negative = ufunc(_core.negative, nin=1)
logaddexp = ufunc(_core.logaddexp, identity=-np.inf, accumulate=_core.cumlogsumexp)
logical_and = ufunc(_core.logical_and, identity=True)
logical_or = ufunc(_core.logical_or, identity=False)
logical_xor = ufunc(_core.logical_xor, identity=False)
bitwise_and = ufunc(_core.bitwise_and, identity=-1)
bitwise_or = ufunc(_core.bitwise_or, identity=0)
bitwise_xor = ufunc(_core.bitwise_xor, identity=0)
