"""A cached pmap call beside JAX's, the shared transformer on two devices and processes, and psum beside MPI.

python meshes.py ALL_REDUCE_PROGRAM
"""

import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from workloads import transformer

RUN_LOCALLY = str(Path(__file__).parents[1] / "tools" / "run_locally.sh")
DEVICES, BATCH, ROUNDS = 4, 16, 7


def seconds_a_call(step: Callable[[Any], Any], state: Any, wait: Callable[[Any], Any], calls: int) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(calls):
            state = wait(step(state))
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[2:])


def pmap_calls(name: str) -> None:
    fw = importlib.import_module(name)
    fw.config.update("jax_num_cpu_devices", DEVICES)
    for f in (lambda x: x + 1, lambda x: fw.lax.pmean(x, "i")):
        print(seconds_a_call(fw.pmap(f, "i"), np.ones((DEVICES, 8), np.float32), fw.block_until_ready, 500))


def transformer_step() -> None:
    """The workload's own step, with each device's share of the batch, and its gradient averaged over them."""
    import ramie

    ramie.distributed.initialize()
    count = ramie.device_count()

    def value_and_grad(loss: Callable[..., Any]) -> Any:
        return ramie.value_and_grad(lambda *args: ramie.lax.pmean(loss(*args), "batch"))

    step, state, batch = transformer(ramie, batch_size=BATCH)
    if count > 1:
        own, _, _ = transformer(
            SimpleNamespace(**vars(ramie) | {"value_and_grad": value_and_grad}), batch_size=BATCH // count
        )
        mesh, whole, split = ramie.make_mesh((count,), ("batch",)), ramie.P(), ramie.P("batch")
        step = ramie.shard_map(own, mesh=mesh, in_specs=(whole, split), out_specs=whole)
    compiled = ramie.jit(step, donate_argnums=0)
    state, batch = ramie.device_put((state, batch))
    state, loss = compiled(state, batch)
    seconds = seconds_a_call(lambda now: compiled(now, batch)[0], state, ramie.block_until_ready, 2)
    if ramie.process_index() == 0:
        print(seconds, float(loss))


def child(*arguments: str, launcher: tuple[str, ...] = (), **settings: str) -> list[float]:
    command = [*launcher, sys.executable, __file__, *arguments]
    return list(map(float, subprocess.check_output(command, env=os.environ | settings, text=True).split()))


def main(all_reduce: str) -> None:
    print(f"\n| a cached pmap on {DEVICES} devices | Ramie, us | JAX, us | Ramie / JAX |\n{'| --- ' * 4}|")
    for name, ours, theirs in zip(["x + 1", "pmean"], child("--pmap", "ramie"), child("--pmap", "jax"), strict=True):
        print(f"| {name} | {1e6 * ours:.1f} | {1e6 * theirs:.1f} | {ours / theirs:.2f} |", flush=True)

    ways: dict[str, dict[str, Any]] = {
        "one device": {"RAMIE_THREADS": "1"},
        "two devices": {"RAMIE_THREADS": "2", "RAMIE_CPU_DEVICES": "2"},
        "two processes": {"RAMIE_THREADS": "1", "launcher": (RUN_LOCALLY, "shared", "-n", "2")},
    }
    runs = np.array([[child("--transformer", **how) for how in ways.values()] for _ in range(ROUNDS)])
    np.testing.assert_allclose(runs[..., 1], runs[0, 0, 1], rtol=1e-4)
    print(f"\n| the transformer, a thread each | a step, ms | speed-up |\n{'| --- ' * 3}|")
    for name, seconds in zip(ways, runs[..., 0].T, strict=True):
        print(f"| {name} | {1e3 * np.median(seconds):.1f} | {np.median(runs[:, 0, 0] / seconds):.2f} |")

    print(f"\n| 64 MB from each of two processes | psum, ms | MPI_Allreduce, ms | ratio |\n{'| --- ' * 4}|")
    for transport in ("shared", "tcp"):
        figures = subprocess.check_output([RUN_LOCALLY, transport, "-n", "2", all_reduce], text=True)
        print(f"| {transport} | {figures.strip()} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--pmap", framework]:
            pmap_calls(framework)
        case ["--transformer"]:
            transformer_step()
        case [program]:
            main(program)
