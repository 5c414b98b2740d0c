"""The gradients of a Kalman filter and of a Gaussian process, beside JAX's."""

import importlib
import time
from typing import Any

import numpy as np
from embeddings import header

random = np.random.default_rng(0)


def kalman(fw: Any, xp: Any, la: Any) -> tuple[Any, ...]:
    """Six states, three of them seen, over 5,000 steps."""

    def loss(params: Any, observations: Any) -> Any:
        motion, sensor, motion_noise, sensor_noise = params

        def step(before: Any, observed: Any) -> Any:
            mean, cov = motion @ before[0], motion @ before[1] @ motion.T + xp.diag(xp.exp(motion_noise))
            factor = xp.linalg.cholesky(sensor @ cov @ sensor.T + xp.diag(xp.exp(sensor_noise)))
            gain = la.solve_triangular(factor, sensor @ cov, lower=True)
            surprise = la.solve_triangular(factor, observed - sensor @ mean, lower=True)
            return (mean + surprise @ gain, cov - gain.T @ gain), xp.sum(surprise**2 / 2 + xp.log(xp.diag(factor)))

        return xp.mean(fw.lax.scan(step, (xp.zeros(6, motion.dtype), xp.eye(6, dtype=motion.dtype)), observations)[1])

    return loss, (0.9 * np.eye(6) + 0.1 * np.eye(6, k=3), np.eye(3, 6), np.zeros(6), np.zeros(3)), OBSERVATIONS


def gaussian_process(fw: Any, xp: Any, la: Any) -> tuple[Any, ...]:
    """The marginal likelihood of 2,000 points in three dimensions."""

    def loss(logs: Any, points: Any) -> Any:
        x, y = points[:, :3] * xp.exp(-logs[:3]), points[:, 3]
        cov = xp.exp(logs[3] - xp.sum((x[:, None] - x) ** 2, -1) / 2) + xp.exp(logs[4]) * xp.eye(len(y), dtype=y.dtype)
        factor = xp.linalg.cholesky(cov)
        return (y @ la.cho_solve((factor, True), y) / 2 + xp.sum(xp.log(xp.diag(factor)))) / len(y)

    return loss, np.zeros(5), POINTS


OBSERVATIONS, POINTS = random.normal(size=(5000, 3)), random.normal(size=(2000, 4))


def timer(name: str, problem: Any, dtype: str) -> tuple[Any, Any]:
    """The gradient, and a function that gives the milliseconds of a warm call."""
    fw, xp, la = (importlib.import_module(name + part) for part in ("", ".numpy", ".scipy.linalg"))
    fw.config.update("jax_enable_x64", dtype == "float64")
    loss, *arguments = problem(fw, xp, la)
    arguments = fw.tree.map(lambda x: xp.asarray(x, dtype), arguments)
    step = fw.jit(fw.value_and_grad(loss))

    def once() -> float:
        time.sleep(0.2)  # The other's threads stop spinning.
        fw.block_until_ready(step(*arguments))
        start = time.perf_counter()
        fw.block_until_ready(step(*arguments))
        return 1e3 * (time.perf_counter() - start)

    return np.concatenate([np.ravel(x) for x in fw.tree.leaves(step(*arguments))]), once


if __name__ == "__main__":
    header("a value and its gradient", "Ramie, ms", "JAX, ms", "JAX / Ramie")
    for problem in (kalman, gaussian_process):
        for dtype in ("float32", "float64"):
            (ours, our_timer), (theirs, their_timer) = (timer(name, problem, dtype) for name in ("ramie", "jax"))
            np.testing.assert_allclose(ours, theirs, atol=1e-3)
            a, b = np.median([[our_timer(), their_timer()] for _ in range(9)], 0)
            print(f"| {problem.__name__}, {dtype} | {a:.1f} | {b:.1f} | {b / a:.2f} |", flush=True)
