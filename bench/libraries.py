"""Times programs on JAX's libraries with XLA and with Ramie as the compiler, in turn, and compares their values."""

import argparse
import functools
import statistics
import time
import timeit
from typing import Any

import jax
import library_programs
import numpy as np

import ramie
import ramie.jax


def compiled_by(compiler: str, f: Any, arguments: tuple[Any, ...]) -> tuple[Any, float]:
    """The time is for lowering and compiling, after JAX has traced."""
    ramie.jax.enable(strict=True) if compiler == "ramie" else jax.clear_caches()
    traced = jax.jit(f).trace(*arguments)
    start = time.perf_counter()
    compiled = traced.lower().compile()
    seconds = time.perf_counter() - start
    ramie.jax.disable()
    return compiled, seconds


def times_in_turn(calls: list[Any], seconds: float = 0.1, turns: int = 7) -> list[float]:
    counts = [max(1, int(seconds / min(timeit.repeat(call, number=1, repeat=3)))) for call in calls]
    rounds = [[timeit.timeit(call, number=n) / n for call, n in zip(calls, counts, strict=True)] for _ in range(turns)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def run(f: Any, *arguments: Any) -> Any:
    return jax.block_until_ready(f(*arguments))


def assert_agree(ours: Any, theirs: Any) -> None:
    for got, want in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        if jax.dtypes.issubdtype(want.dtype, jax.dtypes.prng_key):
            got, want = jax.random.key_data(got), jax.random.key_data(want)
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4)


def tiny_calls() -> list[float]:
    x, calls = jax.numpy.ones(8), []
    for compiler in ("ramie", "xla"):
        calls.append(functools.partial(compiled_by(compiler, lambda x: x + 1, (x,))[0], x))
    return times_in_turn(calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*")
    ramie.config.update("cache_dir", "")
    tiny = tiny_calls()
    print(f"JAX {jax.__version__}. A tiny call takes {1e6 * tiny[0]:.1f} us, and {1e6 * tiny[1]:.1f} on XLA.\n")
    print("| program | compiling, ms: Ramie | XLA | ratio | a step, us: Ramie | XLA | ratio |\n" + "| --- " * 7 + "|")
    ratios = []
    for name in parser.parse_args().programs or library_programs.ALL:
        f, arguments = library_programs.ALL[name]()
        functions, (our_start, their_start) = zip(
            *(compiled_by(c, f, arguments) for c in ("ramie", "xla")), strict=True
        )
        calls = [functools.partial(run, each, *arguments) for each in functions]
        assert_agree(*(call() for call in calls))
        ours, theirs = times_in_turn(calls)
        ratios.append((their_start / our_start, theirs / ours))
        print(
            f"| {name} | {1e3 * our_start:,.0f} | {1e3 * their_start:,.0f} | {ratios[-1][0]:.1f} "
            f"| {1e6 * ours:,.0f} | {1e6 * theirs:,.0f} | {ratios[-1][1]:.1f} |",
            flush=True,
        )
    compiling, steps = (statistics.geometric_mean(each) for each in zip(*ratios, strict=True))
    print(f"\nGeometric means: compiling {compiling:.1f}, steps {steps:.2f}.")


if __name__ == "__main__":
    main()
