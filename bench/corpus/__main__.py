"""Times the corpus on Ramie and on XLA, in turn, and compares their values. Run `python -m corpus` in `bench`."""

import argparse
import functools
import importlib
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from turns import times_in_turn

import ramie
import ramie.jax
from corpus import GROUPS, Builder

Call = Callable[[], Any]


def under_jax(build: Builder, is_ramies: bool) -> tuple[Call, float]:
    """The time is for lowering and compiling, after JAX has traced."""
    f, arguments = build(jax, jax.numpy)
    arguments = jax.device_put(arguments)
    ramie.jax.enable(strict=True) if is_ramies else jax.clear_caches()
    traced = jax.jit(f).trace(*arguments)
    start = time.perf_counter()
    compiled = traced.lower().compile()
    seconds = time.perf_counter() - start
    ramie.jax.disable()
    return lambda: jax.block_until_ready(compiled(*arguments)), seconds


def on_ramie(build: Builder) -> tuple[Call, float]:
    f, arguments = build(ramie, ramie.numpy)
    f, arguments = ramie.jit(f), ramie.tree.map(ramie.numpy.array, arguments)
    traced = f.lower(*arguments)
    return lambda: ramie.block_until_ready(f(*arguments)), timeit.timeit(traced.compile, number=1)


def assert_agree(ours: Any, theirs: Any) -> None:
    for got, want in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        if jax.dtypes.issubdtype(want.dtype, jax.dtypes.prng_key):
            got, want = jax.random.key_data(got), jax.random.key_data(want)
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4)


def print_table(programs: dict[str, Builder], ours: Callable[[Builder], tuple[Call, float]]) -> None:
    print("\n| program | compiling, ms: Ramie | XLA | ratio | a step, us: Ramie | XLA | ratio |\n" + "| --- " * 7 + "|")
    ratios = []
    for name, build in programs.items():
        (our_call, our_start), (their_call, their_start) = ours(build), under_jax(build, False)
        assert_agree(our_call(), their_call())
        our_step, their_step = times_in_turn([our_call, their_call])
        ratios.append((their_start / our_start, their_step / our_step))
        print(
            f"| {name} | {1e3 * our_start:,.0f} | {1e3 * their_start:,.0f} | {ratios[-1][0]:.1f} "
            f"| {1e6 * our_step:,.0f} | {1e6 * their_step:,.0f} | {ratios[-1][1]:.2f} |",
            flush=True,
        )
    compiling, steps = (statistics.geometric_mean(each) for each in zip(*ratios, strict=True))
    print(f"\nGeometric means: compiling {compiling:.1f}, steps {steps:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=["tuned", "aside", "libraries"])
    parser.add_argument("programs", nargs="*")
    parser.add_argument("--under-jax", action="store_true", help="use ramie.jax, as the libraries always do")
    options = parser.parse_args()
    importlib.import_module(f"corpus.{options.group}")
    ramie.config.update("cache_dir", "")

    calls = [under_jax(lambda *_: (lambda x: x + 1, (np.ones(8),)), is_ramies)[0] for is_ramies in (True, False)]
    tiny = [1e6 * each for each in times_in_turn(calls, turns=21)]
    print(f"JAX {jax.__version__}. A tiny call takes {tiny[0]:.1f} us under ramie.jax, and {tiny[1]:.1f} on XLA.")
    group = GROUPS[options.group]
    is_under_jax = options.under_jax or options.group == "libraries"
    print_table(
        {name: group[name] for name in options.programs or group},
        functools.partial(under_jax, is_ramies=True) if is_under_jax else on_ramie,
    )


if __name__ == "__main__":
    main()
