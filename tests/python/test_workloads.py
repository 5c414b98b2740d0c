"""Whole training steps: the peers' workloads, and the programs that `make bench` adds to them."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import ramie
from oracle import JAX, RAMIE

PROGRAMS = Path(__file__).parents[2] / "bench" / "programs.py"
WORKLOADS = ["tiny_mlp", "mlp", "transformer", "cnn", "lstm", "pendulum", "per_example", "mixture"]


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
    np.testing.assert_allclose([next(ours) for _ in range(3)], [next(theirs) for _ in range(3)], rtol=1e-3)
    with ramie.profile() as steady:
        next(ours)
    assert (steady.allocations, steady.compiles) == (0, 0)
    assert steady.launches


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_shared_workload_gives_jaxs_losses_and_then_allocates_nothing(name):
    if "RAMIE_SHARED" not in os.environ:
        pytest.skip("RAMIE_SHARED does not name a folder with peers/workloads.py")
    check(Path(os.environ["RAMIE_SHARED"]) / "peers" / "workloads.py", name)


@pytest.mark.parametrize("name", runpy.run_path(PROGRAMS)["ALL"])
def test_a_benchmark_program_gives_jaxs_losses_and_then_allocates_nothing(name):
    check(PROGRAMS, name)
