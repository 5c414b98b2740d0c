"""Convolutions and spectra, as in `jax.scipy.signal`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ramie import _core
from ramie import numpy as rnp
from ramie._arguments import choose, normalize_axis, refuse
from ramie._core import Array, Extent
from ramie._omitted import explain_missing
from ramie.numpy._elementwise import as_float
from ramie.typing import ArrayLike, Axis

__all__ = [
    "convolve", "convolve2d", "correlate", "correlate2d", "csd", "detrend", "fftconvolve", "istft", "stft", "welch",
]  # fmt: skip
__getattr__ = explain_missing(__name__)


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Axis = None) -> Array:
    """`convolve` by Fourier transforms, along the axes."""
    return _core.fftconvolve(in1, in2, choose("mode", mode, Extent.__members__), axes)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto", precision: Any = None) -> Array:
    """Of two arrays of one rank, along all their axes."""
    if choose("method", method, {"auto": False, "direct": False, "fft": True}):
        return fftconvolve(in1, in2, mode)
    return _core.convolve(in1, in2, choose("mode", mode, Extent.__members__))


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto", precision: Any = None) -> Array:
    """`convolve` with the second reversed and conjugated."""
    return convolve(in1, _core.conj(rnp.flip(in2)), mode, method)


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: float = 0,
    precision: Any = None,
) -> Array:
    """`convolve` of matrices, with zeros around them."""
    refuse(boundary=boundary != "fill" and boundary, fillvalue=fillvalue or None)
    if rnp.ndim(in1) != 2:
        raise _core.Error(f"needs matrices, not the shape {list(rnp.shape(in1))}")
    return convolve(in1, in2, mode)


def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: float = 0,
    precision: Any = None,
) -> Array:
    """`correlate` of matrices. As in SciPy, a kernel of even size is centred the other way."""
    return rnp.flip(convolve2d(rnp.flip(in1), _core.conj(in2), mode, boundary, fillvalue))


def detrend(data: ArrayLike, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: None = None) -> Array:
    """The data less its mean, or less the line that fits each stretch between the breakpoints."""
    x = as_float(data)
    if choose("type", type, {"constant": True, "linear": False}):
        return x - _core.mean(x, axis, True)
    breaks = np.setdiff1d(bp, [0, x.shape[axis]]).tolist()
    return _core.concatenate([_core.detrend(stretch, axis) for stretch in rnp.split(x, breaks, axis)], axis)


def _window(window: Any, length: int, dtype: Any) -> Array:
    """Periodic, as SciPy makes it. Any other than Hann's is asked of SciPy."""
    if isinstance(window, str) and window == "hann":
        window = np.hanning(length + 1)[:-1] if length > 1 else np.ones(1)
    elif isinstance(window, str | tuple):
        import scipy.signal

        window = scipy.signal.get_window(window, length)
    if rnp.shape(window) != (length,):
        raise _core.Error(f"a window of {list(rnp.shape(window))} does not suit segments of {length}")
    return rnp.asarray(window, rnp.finfo(dtype).dtype)


class _Segments:
    """How a signal along the last axis is cut up for its transforms."""

    def __init__(self, x: Array, window: Any, length: int | None, overlap: int | None, size: int | None) -> None:
        is_named = isinstance(window, str | tuple)
        self.length = min(length or 256, x.shape[-1]) if is_named else length or len(window)
        self.window = _window(window, self.length, x.dtype)
        self.hop = self.length - (self.length // 2 if overlap is None else overlap)
        self.size = size or self.length
        if self.hop < 1 or self.size < self.length:
            raise _core.Error(f"segments of {self.length} need a smaller noverlap, and no smaller an nfft")

    def transforms(self, x: Array, trend: Any, is_one_sided: bool) -> Array:
        frames = _core.frames(x, self.length, self.hop)
        frames = trend(frames) if callable(trend) else detrend(frames, type=trend) if trend else frames
        return (rnp.fft.rfft if is_one_sided else rnp.fft.fft)(frames * self.window, self.size)

    def frequencies(self, rate: ArrayLike, is_one_sided: bool) -> Array:
        return (rnp.fft.rfftfreq if is_one_sided else rnp.fft.fftfreq)(self.size, dtype=self.window.dtype) * rate


_BOUNDARIES: dict[str, dict[str, Any]] = {
    "zeros": {"mode": "constant"},
    "constant": {"mode": "edge"},
    "even": {"mode": "reflect"},
    "odd": {"mode": "reflect", "reflect_type": "odd"},
}


def _padded(x: Array, before: int, after: int, **how: Any) -> Array:
    return rnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)], **how)


def stft(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Any = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
) -> tuple[Array, Array, Array]:
    """The frequencies, the times, and the short-time transform: with frequency along the axis, and time last."""
    signal = _core.moveaxis(as_float(x), axis, -1)
    cut = _Segments(signal, window, nperseg, noverlap, nfft)
    if boundary is not None:
        signal = _padded(signal, cut.length // 2, cut.length // 2, **choose("boundary", boundary, _BOUNDARIES))
    if padded:
        signal = _padded(signal, 0, (cut.length - signal.shape[-1]) % cut.hop)
    is_one_sided = return_onesided and signal.dtype.kind != "c"
    spectra = cut.transforms(signal, detrend, is_one_sided) / cut.window.sum()
    middles = rnp.arange(spectra.shape[-2], dtype=cut.window.dtype) * cut.hop + (
        cut.length / 2 if boundary is None else 0
    )
    return (
        cut.frequencies(fs, is_one_sided),
        middles / fs,
        _core.moveaxis(spectra, -1, normalize_axis(axis, signal.ndim)),
    )


def istft(
    Zxx: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
) -> tuple[Array, Array]:
    """The times, and the signal that has this short-time transform."""
    spectra = _core.moveaxis(Zxx, (time_axis, freq_axis), (-2, -1))
    whole = 2 * spectra.shape[-1] - 2 if input_onesided else spectra.shape[-1]
    length = nperseg or whole
    size = nfft or (length if input_onesided and length == whole + 1 else whole)
    frames = (rnp.fft.irfft if input_onesided else rnp.fft.ifft)(spectra, size)[..., :length]
    cut = _Segments(frames, window, length, noverlap, size)
    weights = _core.overlap_add(_core.broadcast_to(cut.window**2, frames.shape[-2:]), cut.hop)
    x = _core.overlap_add(frames * cut.window * cut.window.sum(), cut.hop) / _core.where(weights > 1e-10, weights, 1)
    x = x[..., length // 2 : x.shape[-1] - length // 2] if boundary else x
    time, frequency = (normalize_axis(each, spectra.ndim) for each in (time_axis, freq_axis))
    return rnp.arange(x.shape[-1], dtype=cut.window.dtype) / fs, _core.moveaxis(x, -1, time - (frequency < time))


def _unbiased_median(x: Array) -> Array:
    if x.dtype.kind == "c":
        return _core.make_complex(_unbiased_median(x.real), _unbiased_median(x.imag))
    return rnp.median(x, -2) / sum((-1) ** k / (k + 1) for k in range(x.shape[-2] - 1 + x.shape[-2] % 2))


def csd(
    x: ArrayLike,
    y: ArrayLike | None,
    fs: ArrayLike = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the cross spectrum by Welch's method. The shorter signal is padded with zeros."""
    signals = [_core.moveaxis(each, axis, -1) for each in (x, y) if each is not None]
    dtype, longest = rnp.result_type(float, *map(as_float, signals)), max(each.shape[-1] for each in signals)
    signals = [_padded(each.astype(dtype), 0, longest - each.shape[-1]) for each in signals]
    cut = _Segments(signals[0], window, nperseg, noverlap, nfft)
    is_one_sided = return_onesided and dtype.kind != "c"
    spectra = [cut.transforms(each, detrend, is_one_sided) for each in signals]
    scale = choose("scaling", scaling, {"density": (cut.window**2).sum() * fs, "spectrum": cut.window.sum() ** 2})
    power = _core.conj(spectra[0]) * spectra[-1] / scale
    if is_one_sided:
        power = power.at[..., 1 : (cut.size + 1) // 2].multiply(2)
    averages: dict[str, Callable[[Array], Array]] = {
        "mean": lambda each: _core.mean(each, -2, False),
        "median": _unbiased_median,
    }
    return cut.frequencies(fs, is_one_sided), _core.moveaxis(choose("average", average, averages)(power), -1, axis)


def welch(x: ArrayLike, *args: Any, **options: Any) -> tuple[Array, Array]:
    """`csd` of a signal with itself."""
    frequencies, power = csd(x, None, *args, **options)
    return frequencies, _core.real(power)
