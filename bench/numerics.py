"""Fourier transforms, a spectral solver's gradient, large eager operations and a loop outside `jit`, beside JAX's."""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from embeddings import header

random = np.random.default_rng(0)
REALS = random.uniform(0.1, 0.9, 2**20).astype("float32")
SIGNAL = (REALS + 1j * REALS[::-1]).astype("complex64")


def spectral_loss(fw: Any, xp: Any, side: int) -> Callable[[Any], Any]:
    """200 steps of the vorticity equation on a torus."""
    kx, ky = xp.fft.rfftfreq(side, 1 / side), xp.fft.fftfreq(side, 1 / side)[:, None]
    k2, field = kx**2 + ky**2, xp.fft.irfft2
    is_resolved = xp.maximum(abs(kx), abs(ky)) < side / 3

    def step(w: Any, _: None) -> tuple[Any, None]:
        stream = w / xp.maximum(k2, 1)
        advection = field(1j * ky * stream) * field(1j * kx * w) - field(1j * kx * stream) * field(1j * ky * w)
        return (w - 0.01 * xp.fft.rfft2(advection) * is_resolved) / (1 + 1e-5 * k2), None

    return lambda start: xp.sum(field(fw.lax.scan(step, xp.fft.rfft2(start), length=200)[0]) ** 2)


def burgers_loss(fw: Any, xp: Any, size: int) -> Callable[[Any], Any]:
    """200 steps of Burgers' equation on a circle."""
    k = xp.fft.rfftfreq(size, 1 / size)

    def step(u: Any, _: None) -> tuple[Any, None]:
        return (u - 5e-4j * k * xp.fft.rfft(xp.fft.irfft(u) ** 2)) * xp.exp(-1e-5 * k**2), None

    return lambda start: xp.sum(xp.fft.irfft(fw.lax.scan(step, xp.fft.rfft(start), length=200)[0]) ** 2)


def cases(name: str) -> dict[str, Callable[[], Any]]:
    fw, xp = importlib.import_module(name), importlib.import_module(name + ".numpy")
    x, z, key = xp.asarray(REALS), xp.asarray(SIGNAL), fw.random.key(0)

    def compiled(f: Callable[[Any], Any], operand: Any) -> Callable[[], Any]:
        jitted = fw.jit(f)
        return lambda: jitted(operand)

    def loop(start: Any) -> Any:
        return fw.lax.fori_loop(0, 100_000, body, start)

    def body(_: Any, y: Any) -> Any:
        return y + 1e-4 * xp.sin(y)

    few = x[:8]
    return {
        "fft of 2^20": compiled(xp.fft.fft, z),
        "rfft of 2^20": compiled(xp.fft.rfft, x),
        "fft2 of 512 x 512": compiled(xp.fft.fft2, z[: 512**2].reshape(512, 512)),
        "256 fft of 1,009": compiled(xp.fft.fft, z[: 256 * 1009].reshape(256, 1009)),
        "gradient of 200 spectral steps, 256": compiled(fw.grad(burgers_loss(fw, xp, 256)), x[:256]),
        **{
            f"gradient of 200 spectral steps, {side} x {side}": compiled(
                fw.grad(spectral_loss(fw, xp, side)), x[: side**2].reshape(side, side) - 0.5
            )
            for side in (64, 128)
        },
        **{
            f"eager {f} of 2^20": lambda f=f: getattr(xp, f)(x) for f in ("exp", "tanh", "log", "sin", "arctan", "sqrt")
        },
        "eager x * x of 2^20": lambda: x * x,
        "eager gelu of 2^20": lambda: fw.nn.gelu(x),
        **{
            f"eager {f} of 2^20": lambda f=f: getattr(fw.random, f)(key, x.shape)
            for f in ("uniform", "normal", "gumbel")
        },
        "100,000 steps of a loop in jit": compiled(loop, few),
        "the same outside jit": lambda: loop(few),
    }


def milliseconds(f: Callable[[], Any]) -> float:
    time.sleep(0.05)  # The other's threads stop spinning.
    times = []
    for _ in range(4):
        start = time.perf_counter()
        f().block_until_ready()
        times.append(time.perf_counter() - start)
    return 1e3 * float(np.median(times[1:]))


if __name__ == "__main__":
    header("", "Ramie, ms", "JAX, ms", "JAX / Ramie")
    for (case, ours), theirs in zip(cases("ramie").items(), cases("jax").values(), strict=True):
        expected = np.asarray(theirs())
        np.testing.assert_allclose(ours(), expected, atol=2e-3 * abs(expected).max())
        a, b = np.median([[milliseconds(ours), milliseconds(theirs)] for _ in range(7)], 0)
        print(f"| {case} | {a:.2f} | {b:.2f} | {b / a:.2f} |", flush=True)
