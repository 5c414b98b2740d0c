"""Sweeps over a size, to show where the time for a unit of work steps up."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

from corpus import integers, normal
from turns import times_in_turn

import ramie
import ramie.numpy as rnp
from ramie import lax

Case = tuple[Callable[..., Any], tuple[Any, ...], int]
"""A function, its arguments, and its units of work."""


def loop(n: int) -> Case:
    def step(_: Any, x: Any) -> Any:
        return x + 0.01 * (rnp.roll(x, 1) - x * x * x)

    return lambda x: lax.fori_loop(0, 2000, step, x), (normal(n),), 2000 * n


def solve(n: int) -> Case:
    def step(x: Any, a: Any) -> Any:
        return rnp.linalg.solve(a + 2 * rnp.eye(n), x + 1), None

    return lambda a: lax.scan(step, rnp.ones(n), a)[0], (normal(200, n, n, scale=1 / n),), 200 * n**3


def batch(n: int) -> Case:
    def swing(state: Any) -> Any:
        return lax.fori_loop(0, 500, lambda _, s: s + 0.01 * rnp.stack([s[1], -rnp.sin(s[0])]), state)

    return ramie.vmap(swing), (normal(n, 2),), 500 * n


def scatter(n: int) -> Case:
    def run(places: Any, x: Any) -> Any:
        return lax.scan(lambda total, own: ((0.9 * total).at[own].add(x), None), rnp.zeros_like(x), places)[0]

    return run, (integers(n, 200, n), normal(n)), 200 * n


POWERS = [size for k in range(3, 14) for size in (2**k - 1, 2**k, 2**k + 1, 3 * 2 ** (k - 1))]
SWEEPS = {loop: POWERS, solve: [*range(2, 19), 24, 31, 32, 33, 48, 64, 65], batch: POWERS[:32], scatter: POWERS}


def timed(sweep: Callable[[int], Case], size: int) -> tuple[Callable[[], Any], int]:
    f, given, units = sweep(size)
    f, arguments = ramie.jit(f), [*map(rnp.array, given)]
    return lambda: f(*arguments).block_until_ready(), units


def main() -> None:
    for sweep, sizes in SWEEPS.items():
        if sys.argv[1:] and sweep.__name__ not in sys.argv:
            continue
        calls, units = zip(*(timed(sweep, size) for size in sizes), strict=True)
        costs = [seconds / work for seconds, work in zip(times_in_turn(calls, 0.004), units, strict=True)]
        rise, size = max((b / a, size) for (a, b), size in zip(itertools.pairwise(costs), sizes[1:], strict=True))
        print(f"{sweep.__name__}: the largest rise is {rise:.2f} times, at {size}. In ns for a unit of work:")
        print("  " + ", ".join(f"{size}: {1e9 * cost:.3f}" for size, cost in zip(sizes, costs, strict=True)))


if __name__ == "__main__":
    main()
