#!/usr/bin/env python3
"""Tests Ramie on this machine's GPU, times it beside JAX and PyTorch if they are there, and writes JSON."""

import argparse
import contextlib
import importlib.util
import json
import math
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SECONDS_FOR_TESTS, SECONDS_IN_ALL = 200, 460
WORKLOADS = ["tiny_mlp", "mlp", "transformer", "cnn", "lstm", "pendulum", "per_example", "mixture"]
SMALL_LOOPS = ["pendulum", "kalman", "garch", "hidden_markov", "ensemble"]
RUNNERS = {
    "ramie": ("ramie", "run_dense.py", "ramie"),
    "jax": ("jax", "run_dense.py", "jax"),
    "torch": ("torch", "run_torch.py", "eager"),
    "torch.compile": ("torch", "run_torch.py", "compiled"),
}
LOSS_TOLERANCE = 1e-2  # By default the peers round some products to TF32.

Result = dict[str, Any]


def run(command: list[str | Path], deadline: float, **settings: str) -> Result:
    """A part that fails or runs out of time stops no other."""
    start = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        child = subprocess.Popen(
            command, cwd=HERE, env=os.environ | settings, stdout=output, stderr=output, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(max(deadline - start, 0))
        if is_late := child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
        outcome = "out of time" if is_late else "passed" if child.returncode == 0 else "failed"
        child.wait()
        output.seek(0)
        return {"outcome": outcome, "seconds": round(time.monotonic() - start, 1), "output": output.read()[-20000:]}


def run_tests(deadline: float) -> dict[str, Result]:
    tests: dict[str, list[str | Path]] = {
        "ops": ["bin/gpu_test", "--gtest_brief=1", "--gtest_filter=Table/*_cuda"],
        "schedules": ["bin/gpu_test", "--gtest_brief=1", "--gtest_filter=Each/*/cuda"],
        "driver": ["bin/gpu_test", "--gtest_brief=1", "--gtest_filter=Cuda.*"],
    }
    for name in ["backward", "transforms", "compiler"]:
        tests[name] = [f"bin/{name}_test", "--gtest_brief=1", "--gtest_filter=Device/*/3"]
    if sanitizer := shutil.which("compute-sanitizer"):
        # Some tests make the driver's calls fail, and one forks.
        checked = [sanitizer, "--error-exitcode=1", "--report-api-errors=no", "--target-processes=application-only"]
        for tool, names in [
            ("memcheck", list(tests)),
            ("racecheck", ["ops", "schedules"]),
            ("synccheck", ["schedules"]),
        ]:
            tests |= {f"{name} under {tool}": [*checked, f"--tool={tool}", *tests[name]] for name in names}
    tests["examples"] = [
        "tests/on_gpu_test.sh",
        "cuda",
        HERE / "bin/char_lm",
        HERE / "bin/pipelined_training",
        HERE / "python/ramie/bin/ramie",
    ]
    if importlib.util.find_spec("pytest"):
        tests["python"] = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", "tests"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(tests, pool.map(lambda command: run(command, deadline), tests.values()), strict=True))


def run_benchmarks(runners: list[str], workloads: list[str], deadline: float) -> dict[str, Result]:
    results = {}
    for name in runners:
        package, script, mode = RUNNERS[name]
        if package == "ramie" or importlib.util.find_spec(package):
            command: list[str | Path] = [sys.executable, f"bench/{script}", mode, *workloads, "--device=cuda"]
            result = results[name] = run(command, deadline, RAMIE_CACHE_DIR="")
            rows = [json.loads(line) for line in result["output"].splitlines() if line.startswith('{"framework')]
            result["workloads"] = {row["workload"]: row for row in rows}
    return results


def speedups(benchmarks: dict[str, Result]) -> dict[str, float]:
    """Prints the times, and gives the best peer's over Ramie's wherever their losses agree."""
    ratios = {}
    print(f"\n| workload | {' us | '.join(benchmarks)} us | best peer / ramie | first call ms |")
    for workload, ours in benchmarks.get("ramie", {}).get("workloads", {}).items():
        rows = [result["workloads"].get(workload) for result in benchmarks.values()]
        peers = [row for row in rows if row and row is not ours]
        pairs = [pair for row in peers for pair in zip(row["losses"], ours["losses"], strict=True)]
        verdict = "the losses differ" if peers else ""
        if peers and all(math.isclose(a, b, rel_tol=LOSS_TOLERANCE) for a, b in pairs):
            ratios[workload] = min(row["step_us"] for row in peers) / ours["step_us"]
            verdict = f"{ratios[workload]:.2f}"
        times = " | ".join(f"{row['step_us']:,.0f}" if row else "" for row in rows)
        firsts = " / ".join(f"{row['first_ms']:.0f}" for row in rows if row)
        print(f"| {workload} | {times} | {verdict} | {firsts} |")
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, default=Path("ramie-gpu.json"))
    parser.add_argument("--workloads", nargs="*", default=list(dict.fromkeys(WORKLOADS + SMALL_LOOPS)))
    parser.add_argument("--runners", nargs="*", default=list(RUNNERS), choices=RUNNERS)
    parser.add_argument("--no-tests", action="store_true")
    options = parser.parse_args()
    start = time.monotonic()

    has_numpy = importlib.util.find_spec("numpy") and importlib.util.find_spec("ml_dtypes")
    for variable, folders in [
        ("PYTHONPATH", ["python"] if has_numpy else ["python", "spare"]),
        ("LD_LIBRARY_PATH", ["python/ramie"]),
    ]:
        os.environ[variable] = ":".join(
            filter(None, [*(str(HERE / each) for each in folders), os.environ.get(variable)])
        )
    listing = "import ramie; print(ramie.devices('cuda')[0].device_kind)"
    device = run([sys.executable, "-c", listing], start + 60)
    print(device["output"].strip(), flush=True)

    with tempfile.TemporaryDirectory() as cache:
        os.environ["RAMIE_CACHE_DIR"] = cache
        tests = {} if options.no_tests else run_tests(start + SECONDS_FOR_TESTS)
    benchmarks = run_benchmarks(options.runners, options.workloads, start + SECONDS_IN_ALL)
    for name, result in (tests | benchmarks).items():
        print(f"{name}: {result['outcome']} after {result['seconds']} s")
    ratios = speedups(benchmarks)
    mean = statistics.geometric_mean(map(ratios.__getitem__, WORKLOADS)) if ratios.keys() >= set(WORKLOADS) else None
    print(f"Over the eight workloads, the geometric mean is {mean:.2f}." if mean else "")
    report = {"device": device, "tests": tests, "benchmarks": benchmarks, "speedups": ratios, "geometric_mean": mean}
    options.json.write_text(json.dumps(report, indent=1))
    ours = [device, *tests.values(), *(result for name, result in benchmarks.items() if name == "ramie")]
    return 0 if all(result["outcome"] == "passed" for result in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
