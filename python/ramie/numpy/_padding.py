"""`pad`, in all NumPy's modes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, PadMode, to_array
from ramie.numpy._creation import arange, asarray, linspace
from ramie.numpy._mapping import apply_along_axis
from ramie.numpy._statistics import median
from ramie.typing import ArrayLike

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": lambda x: _core.max(x, 0, True),
    "minimum": lambda x: _core.min(x, 0, True),
    "mean": lambda x: _core.mean(x, 0, True),
    "median": lambda x: median(x, 0, keepdims=True),
}
# The option that each mode takes.
_OPTIONS = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
}
_OPTIONS |= dict.fromkeys(_STATISTICS, "stat_length") | dict.fromkeys(("edge", "wrap", "empty"), "")


def _margin(x: Array, width: int, mode: str, option: Any) -> Array:
    """What goes before the first axis."""
    if mode == "linear_ramp":
        return asarray(linspace(_core.astype(option, x.dtype), x[0], width, endpoint=False, dtype=x.dtype))
    if mode in _STATISTICS:
        value = _STATISTICS[mode](x[:option])
        option = _core.round(value) if x.dtype.kind in "iu" else value
    return _core.broadcast_to(_core.astype(option, x.dtype), (width, *x.shape[1:]))


def _oddly_reflected(x: Array, before: int, after: int, mode: PadMode) -> Array:
    """Along the first axis. Each two reflections raise it by twice the difference of its ends."""
    period = max(2 * len(x) - 2 * (mode == PadMode.reflect), 1)
    positions = arange(-before, len(x) + after).reshape(-1, *[1] * (x.ndim - 1))
    even = _core.extend(x, [(before, after, 0)] + [(0, 0, 0)] * (x.ndim - 1), mode)
    rise = 2 * (positions // period).astype(x.dtype) * (x[-1] - x[0])
    return _core.where(positions % period < len(x), even, 2 * x[-1] - even) + rise


def pad(array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any) -> Array:
    """The array with more elements before and after on each axis: constants, or its own by `mode`."""
    x = to_array(array)
    if isinstance(pad_width, dict):
        pad_width = [
            np.broadcast_to(np.asarray(pad_width.get(i, pad_width.get(i - x.ndim, 0))), 2) for i in range(x.ndim)
        ]
    pairs = np.broadcast_to(pad_width, (x.ndim, 2)) if x.ndim else np.zeros((0, 2), int)
    if pairs.dtype.kind not in "iu" or (pairs < 0).any():
        raise _core.Error(f"pad_width={pad_width!r} must be integers that are not negative")
    widths = [(before, after, 0) for before, after in pairs.tolist()]
    if callable(mode):
        x = _core.pad(x, widths, 0)
        for axis, pair in enumerate(widths):
            x = apply_along_axis(mode, axis, x, pair[:2], axis, kwargs)
        return x
    option = kwargs.pop(choose("mode", mode, _OPTIONS), None)
    if kwargs:
        raise _core.Error(f"{', '.join(kwargs)} cannot be used with mode={mode!r}")
    is_odd = _OPTIONS[mode] == "reflect_type" and choose("reflect_type", option or "even", {"even": False, "odd": True})
    if mode in PadMode.__members__ and not is_odd:
        return _core.extend(x, widths, PadMode[mode])
    if mode not in _STATISTICS and not is_odd:
        option = asarray(0 if option is None else option)
        if mode != "linear_ramp" and option.ndim == 0:
            return _core.pad(x, widths, _core.astype(option, x.dtype))
    for axis, (before, after, _) in enumerate(widths):
        rows = _core.moveaxis(x, axis, 0)
        if is_odd:
            rows = _oddly_reflected(rows, before, after, PadMode[mode])
        else:
            first, last = (np.broadcast_to if mode in _STATISTICS else _core.broadcast_to)(option, (x.ndim, 2))[axis]
            rows = _core.concatenate(
                [_margin(rows, before, mode, first), rows, _margin(rows[::-1], after, mode, last)[::-1]], 0
            )
        x = _core.moveaxis(rows, 0, axis)
    return x
