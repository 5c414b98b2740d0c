"""Time and memory of the transformer with 24 layers: plain, with a checkpoint on each block, and under budgets.

Memory is measured in a process for each, whose resident size can confirm the profile. The steps are timed in turn.
"""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from workloads import transformer

LAYERS = 24
ROUNDS = 15
SHARES = (0.7, 0.5, 0.35)
MB = 1e6


def resident_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def prepare(framework: str, layers: int, mode: str) -> tuple[Any, Any, Any]:
    """The step and its arguments. `mode` is "plain", "blocks" or a budget in bytes."""
    fw = importlib.import_module(framework)
    used: Any = SimpleNamespace(**vars(fw))
    if mode.isdigit():
        policy = fw.checkpoint_policies.budget(int(mode))
        used.value_and_grad = lambda loss: fw.value_and_grad(fw.checkpoint(loss, policy))
    step, state, batch = transformer(used, layers, wrap_block=fw.checkpoint if mode == "blocks" else lambda f: f)
    state, batch = fw.block_until_ready(fw.tree.map(fw.numpy.array, (state, batch)))
    return fw.jit(step, donate_argnums=0), state, batch


def measure_memory(framework: str, layers: int, mode: str) -> dict[str, float]:
    fw = importlib.import_module(framework)
    step, state, batch = prepare(framework, layers, mode)
    stage = step.lower(state, batch)
    start = time.perf_counter()
    report = stage.compile().memory_analysis()
    figures = {"compile": time.perf_counter() - start, "gradients": sum(x.nbytes for x in fw.tree.leaves(state[0]))}

    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak resident size afresh.
    before = resident_bytes("VmRSS")
    state, loss = fw.block_until_ready(step(state, batch))
    figures |= {"resident": resident_bytes("VmHWM") - before, "loss": float(loss)}
    if framework == "jax":
        return figures | {"working": report.temp_size_in_bytes}
    with fw.profile() as profile:  # Only now, since its list of launches is large.
        step(state, batch)
    return figures | {"working": profile.peak_bytes["device"]}


def in_a_process(framework: str, layers: int, mode: str) -> Any:
    command = [sys.executable, __file__, framework, str(layers), mode]
    environment = os.environ | {"RAMIE_CACHE_DIR": ""}
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def step_times(framework: str, layers: int, mode: str) -> Iterator[float]:
    step, state, batch = prepare(framework, layers, mode)
    while True:
        start = time.perf_counter()
        state, _ = importlib.import_module(framework).block_until_ready(step(state, batch))
        yield time.perf_counter() - start


def main() -> None:
    plain = in_a_process("ramie", LAYERS, "plain")
    cases = {"plain": ("ramie", LAYERS, "plain"), "each block": ("ramie", LAYERS, "blocks")}
    for share in SHARES:
        budget = int(share * plain["working"])
        cases[f"budget of {share:.0%}, {budget / MB:.1f} MB"] = ("ramie", LAYERS, str(budget))
    cases |= {"one layer, plain": ("ramie", 1, "plain")}
    cases |= {"JAX, plain": ("jax", LAYERS, "plain"), "JAX, each block": ("jax", LAYERS, "blocks")}
    rows = {name: in_a_process(*case) for name, case in cases.items()}
    timers = {name: step_times(*case) for name, case in cases.items()}
    rounds = [{name: next(timer) for name, timer in timers.items()} for _ in range(1 + ROUNDS)][1:]

    print("\n| | step, ms | working memory, MB | growth of the resident size, MB | compilation, s |")
    print("| --- | --- | --- | --- | --- |")
    for name, row in rows.items():
        if cases[name][1] == LAYERS and abs(row["loss"] / plain["loss"] - 1) > 1e-3:
            sys.exit(f"{name}: the loss is {row['loss']}, and not {plain['loss']}")
        step = statistics.median(each[name] for each in rounds)
        memory = f"{row['working'] / MB:.1f} | {row['resident'] / MB:.1f}"
        print(f"| {name} | {step * 1e3:.0f} | {memory} | {row['compile']:.2f} |")
    print(f"\nThe gradients of the parameters take {plain['gradients'] / MB:.1f} MB.")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print(json.dumps(measure_memory(sys.argv[1], int(sys.argv[2]), sys.argv[3])))
