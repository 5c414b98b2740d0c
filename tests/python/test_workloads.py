"""Whole training steps: the workloads and programs of `make bench`."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import ramie
from oracle import JAX, RAMIE

BENCH = Path(__file__).parents[2] / "bench"
WORKLOADS, PROGRAMS = BENCH / "workloads.py", BENCH / "programs.py"


def training(path, name, fw):
    """The loss of each step."""
    step, state, batch = runpy.run_path(path)["ALL"][name](fw.top)
    state, batch = fw.top.tree.map(fw.np.array, (state, batch))
    step = fw.top.jit(step, donate_argnums=0)
    while True:
        state, loss = step(state, batch)
        yield float(loss)


def check(path, name):
    ours, theirs = (training(path, name, fw) for fw in (RAMIE, JAX))
    expected = [next(theirs) for _ in range(3)]  # First, since memory that lies idle meanwhile would go back.
    np.testing.assert_allclose([next(ours) for _ in range(3)], expected, rtol=1e-3)
    with ramie.profile() as steady:
        next(ours)
    assert (steady.allocations, steady.compiles) == (0, 0)
    assert steady.launches


@pytest.mark.parametrize("name", runpy.run_path(WORKLOADS)["ALL"])
def test_a_workload_gives_jaxs_losses_and_then_allocates_nothing(name):
    check(WORKLOADS, name)


@pytest.mark.parametrize("name", runpy.run_path(PROGRAMS)["ALL"])
def test_a_benchmark_program_gives_jaxs_losses_and_then_allocates_nothing(name):
    check(PROGRAMS, name)
