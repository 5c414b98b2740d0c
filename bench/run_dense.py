"""Time the dense workloads and programs on Ramie or JAX, and print a line of JSON for each.

python run_dense.py ramie|jax [workload ...] [--device KIND]
"""

import argparse
import importlib
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import programs
import workloads


def measure(
    fw: Any, build: Callable[[Any], workloads.Workload], device: str = "cpu", seconds: float = 1.5
) -> dict[str, Any]:
    """First-call time (trace, compile, run), median steady step time, and the first five losses."""
    step, state, batch = build(fw)
    xp = importlib.import_module(fw.__name__ + ".numpy")
    state, batch = fw.tree.map(xp.array, (state, batch))
    if device != "cpu":
        state, batch = fw.device_put((state, batch), fw.devices(device)[0])
    step = fw.jit(step, donate_argnums=0)

    start = time.perf_counter()
    state, loss = step(state, batch)
    losses = [float(loss)]
    first = time.perf_counter() - start
    start = time.perf_counter()
    for _ in range(4):
        state, loss = step(state, batch)
        losses.append(float(loss))
    calls = max(1, int(0.05 * 4 / (time.perf_counter() - start)))

    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(calls):
            state, loss = step(state, batch)
        fw.block_until_ready((state, loss))
        times.append((time.perf_counter() - start) / calls)
    return {"first_ms": round(first * 1e3, 1), "step_us": round(statistics.median(times) * 1e6, 1), "losses": losses}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("framework")
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    every = workloads.ALL | programs.ALL
    for name in options.workloads or every:
        result = measure(importlib.import_module(options.framework), every[name], options.device)
        print(json.dumps({"framework": options.framework, "workload": name, **result}), flush=True)
