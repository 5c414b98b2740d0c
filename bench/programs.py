"""Training steps that are unlike those of workloads.py: odd sizes, small scans, pairwise sums, higher derivatives.

Each builder takes `jax` or `ramie`, and gives a loss, its parameters and its data.
"""

import functools
import importlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

Problem = tuple[Callable[[Any, Any], Any], Any, Any]
Builder = Callable[[Any, Any], Problem]

PROGRAMS: dict[str, Builder] = {}
_rng = np.random.default_rng(0)


def program(build: Builder) -> Builder:
    PROGRAMS[build.__name__] = build
    return build


def normal(*shape: int, scale: float = 1.0) -> Any:
    return np.asarray(scale * _rng.standard_normal(shape), np.float32)


def layers(*sizes: int) -> list[tuple[Any, Any]]:
    return [(normal(a, b, scale=a**-0.5), normal(b, scale=0.1)) for a, b in itertools.pairwise(sizes)]


@program
def odd_mlp(fw: Any, xp: Any) -> Problem:
    """A regression network with layer norm, all of whose sizes are odd."""

    def loss(params: Any, data: Any) -> Any:
        h, target = data
        for w, b in params[:-1]:
            h = h @ w + b
            h = fw.nn.silu((h - h.mean(-1, keepdims=True)) * fw.lax.rsqrt(h.var(-1, keepdims=True) + 1e-5))
        return xp.mean((h @ params[-1][0] + params[-1][1] - target) ** 2)

    return loss, layers(123, 257, 65, 7), (normal(499, 123), normal(499, 7))


@program
def garch(fw: Any, xp: Any) -> Problem:
    """The likelihood of a volatility model: a scan over scalars."""

    def loss(params: Any, returns: Any) -> Any:
        floor, shock, memory = fw.nn.sigmoid(params)

        def step(variance: Any, r: Any) -> Any:
            return floor + shock * r * r + memory * variance, xp.log(variance) + r * r / variance

        return xp.mean(fw.lax.scan(step, xp.var(returns), returns)[1])

    return loss, normal(3), normal(10_007)


@program
def kalman(fw: Any, xp: Any) -> Problem:
    """The likelihood of a linear filter with five states: a scan over small matrices."""

    def loss(params: Any, observations: Any) -> Any:
        motion, sensor, noise = params

        def step(state: Any, y: Any) -> Any:
            mean, cov = motion @ state[0], motion @ state[1] @ motion.T + xp.diag(xp.exp(noise))
            variance, error = sensor @ cov @ sensor + 1, y - sensor @ mean
            gain = cov @ sensor / variance
            return (mean + gain * error, cov - xp.outer(gain, gain) * variance), xp.log(variance) + error**2 / variance

        return xp.mean(fw.lax.scan(step, (xp.zeros(5), xp.eye(5)), observations)[1])

    return loss, (normal(5, 5, scale=0.3), normal(5), normal(5)), normal(1500)


@program
def hidden_markov(fw: Any, xp: Any) -> Problem:
    """The forward algorithm over eleven states, in logarithms."""

    def loss(params: Any, symbols: Any) -> Any:
        moves, emissions = fw.nn.log_softmax(params[0]), fw.nn.log_softmax(params[1])

        def step(belief: Any, symbol: Any) -> Any:
            return fw.nn.logsumexp(belief[:, None] + moves, axis=0) + emissions[:, symbol], None

        return -fw.nn.logsumexp(fw.lax.scan(step, xp.zeros(11), symbols)[0]) / len(symbols)

    return loss, (normal(11, 11), normal(11, 29)), _rng.integers(0, 29, 1999).astype(np.int32)


@program
def ensemble(fw: Any, xp: Any) -> Problem:
    """A thousand damped oscillators, as vmap of a scan."""

    def loss(params: Any, starts: Any) -> Any:
        def energy(start: Any) -> Any:
            def step(state: Any, _: None) -> Any:
                x, v = state
                v = v - 0.02 * (params[0] * xp.sin(x) + params[1] * v)
                return (x + 0.02 * v, v), x * x

            return xp.mean(fw.lax.scan(step, (start, 0 * start), None, length=300)[1])

        return xp.mean(fw.vmap(energy)(starts))

    return loss, np.array([2.0, 0.3], np.float32), normal(1000)


@program
def gru(fw: Any, xp: Any) -> Problem:
    """A gated recurrent unit of odd width."""

    def loss(params: Any, xs: Any) -> Any:
        (w, b), (u, c) = params

        def step(h: Any, x: Any) -> Any:
            (xr, xz, xn), (hr, hz, hn) = xp.split(x @ w + b, 3, axis=-1), xp.split(h @ u + c, 3, axis=-1)
            keep = fw.nn.sigmoid(xz + hz)
            h = keep * h + (1 - keep) * xp.tanh(xn + fw.nn.sigmoid(xr + hr) * hn)
            return h, h

        return xp.mean((fw.lax.scan(step, xp.zeros((22, 45)), xs)[1][:-1, :, :9] - xs[1:]) ** 2)

    return loss, layers(9, 135) + layers(45, 135), normal(151, 22, 9)


@program
def nbody(fw: Any, xp: Any) -> Problem:
    """The forces among 1,009 bodies."""

    def loss(positions: Any, masses: Any) -> Any:
        squares = xp.sum((positions[:, None] - positions[None]) ** 2, axis=-1)
        return -xp.mean(masses[:, None] * masses * fw.lax.rsqrt(squares + 0.01))

    return loss, normal(1009, 3), abs(normal(1009))


@program
def discrepancy(fw: Any, xp: Any) -> Problem:
    """The distance between two samples under a Gaussian kernel."""

    def loss(ours: Any, theirs: Any) -> Any:
        def kernel(a: Any, b: Any) -> Any:
            return xp.mean(xp.exp(-0.1 * xp.sum((a[:, None] - b[None]) ** 2, axis=-1)))

        return kernel(ours, ours) - 2 * kernel(ours, theirs)

    return loss, normal(601, 10), normal(850, 10)


@program
def poisson(fw: Any, xp: Any) -> Problem:
    """A network trained to solve a differential equation: the gradient of a Hessian's trace."""

    def loss(params: Any, points: Any) -> Any:
        def field(x: Any) -> Any:
            for w, b in params[:-1]:
                x = xp.tanh(x @ w + b)
            return (x @ params[-1][0])[0]

        laplacian = fw.vmap(lambda x: xp.trace(fw.hessian(field)(x)))(points)
        return xp.mean((laplacian - xp.prod(xp.sin(points), axis=1)) ** 2)

    return loss, layers(2, 50, 50, 1), normal(1500, 2)


@program
def waves(fw: Any, xp: Any) -> Problem:
    """A stencil in a scan, differentiated by its medium."""

    def loss(speed: Any, start: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            now, before = state
            around = xp.roll(now, 1, 0) + xp.roll(now, -1, 0) + xp.roll(now, 1, 1) + xp.roll(now, -1, 1)
            return (2 * now - before + 0.2 * fw.nn.sigmoid(speed) * (around - 4 * now), now), None

        return xp.mean(fw.lax.scan(step, (start, start), None, length=40)[0][0] ** 2)

    return loss, normal(127, 131), normal(127, 131)


@program
def factorisation(fw: Any, xp: Any) -> Problem:
    """Ratings as products of looked-up rows."""

    def loss(params: Any, data: Any) -> Any:
        users, items, ratings = data
        return xp.mean((xp.sum(params[0][users] * params[1][items], axis=-1) - ratings) ** 2)

    users, items = (_rng.integers(0, rows, 20_000).astype(np.int32) for rows in (3001, 1777))
    return loss, (normal(3001, 24), normal(1777, 24)), (users, items, normal(20_000))


def descent(build: Builder, fw: Any) -> tuple[Any, Any, Any]:
    """A step of gradient descent, in the form of a workload."""
    loss, params, data = build(fw, importlib.import_module(fw.__name__ + ".numpy"))

    def step(params: Any, data: Any) -> Any:
        value, grads = fw.value_and_grad(loss)(params, data)
        return fw.tree.map(lambda p, g: p - 1e-3 * g, params, grads), value

    return step, params, data


ALL: dict[str, Callable[[Any], Any]] = {name: functools.partial(descent, build) for name, build in PROGRAMS.items()}
