"""Times dense training steps on Ramie and on its peers in turn, and prints tables and JSON.

The steps are in `workloads.py` and `programs.py`. Each measurement is a process of its own.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import programs
import workloads
from product_limit import product_limits

LOSS_TOLERANCE = 1e-3
FOLDER = Path(__file__).parent
PEERS = ["jax", "torch", "torch.compile"]


class Runner(NamedTuple):
    script: Path
    mode: str
    settings: tuple[tuple[str, str], ...] = ()


class Measurement(NamedTuple):
    step_us: float
    first_ms: float
    peak_mb: float
    losses: list[float]


Row = dict[str, Measurement]


def measure(runner: Runner, workload: str) -> Measurement:
    # A child starts from its parent's peak memory, so this process stays small until all is measured.
    command = [sys.executable, str(runner.script), runner.mode, workload]
    environment = os.environ | {"RAMIE_CACHE_DIR": ""} | dict(runner.settings)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{runner.script.name} {runner.mode} failed on {workload}")
    result = json.loads(output)
    return Measurement(result["step_us"], result["first_ms"], usage.ru_maxrss / 1024, result["losses"])


def compare(others: dict[str, Runner], workload: str, rounds: int) -> Row:
    """The medians for each runner. Exits if the losses disagree."""
    script = FOLDER / "run_dense.py"
    with tempfile.TemporaryDirectory() as cache:
        runners = {
            "ramie": Runner(script, "ramie"),
            "one thread": Runner(script, "ramie", (("RAMIE_THREADS", "1"),)),
            "cached": Runner(script, "ramie", (("RAMIE_CACHE_DIR", cache),)),
            "jax": Runner(script, "jax"),
        } | others
        measure(runners["cached"], workload)
        runs = [{name: measure(runner, workload) for name, runner in runners.items()} for _ in range(rounds)]
    medians = {}
    ours = runs[0]["ramie"].losses
    for name in runners:
        steps, firsts, peaks, losses = zip(*(run[name] for run in runs), strict=True)
        if not all(math.isclose(a, b, rel_tol=LOSS_TOLERANCE) for a, b in zip(losses[0], ours, strict=True)):
            sys.exit(f"{workload}: the losses of {name} are {losses[0]}, but Ramie's are {ours}")
        medians[name] = Measurement(
            statistics.median(steps), statistics.median(firsts), statistics.median(peaks), losses[0]
        )
    return medians


def speedup(row: Row) -> float:
    return min(row[peer].step_us for peer in PEERS if peer in row) / row["ramie"].step_us


def print_table(rows: dict[str, Row], limits: dict[str, float]) -> None:
    timed = [name for name in ["ramie", *PEERS] if any(name in row for row in rows.values())]
    headings = ["workload", *(f"{name} us" for name in timed), "best peer / ramie", "share of limit"]
    headings += ["one thread / all", "first call ms, ramie / cached / jax", "peak MB, ramie / jax"]
    print(f"\n| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    for workload, row in rows.items():
        ours, jax = row["ramie"], row["jax"]
        cells = [
            workload,
            *(f"{row[name].step_us:,.0f}" if name in row else "" for name in timed),
            f"{speedup(row):.2f}",
            f"{limits[workload] / ours.step_us:.0%}" if limits[workload] else "",
            f"{row['one thread'].step_us / ours.step_us:.2f}",
            f"{ours.first_ms:.0f} / {row['cached'].first_ms:.0f} / {jax.first_ms:.0f}",
            f"{ours.peak_mb:.0f} / {jax.peak_mb:.0f}",
        ]
        print(f"| {' | '.join(cells)} |")

    def mean(figure: Callable[[Row], float]) -> float:
        return statistics.geometric_mean(map(figure, rows.values()))

    print(
        f"\nGeometric means: best peer / Ramie {mean(speedup):.2f}; the first call, Ramie / JAX, "
        f"{mean(lambda row: row['ramie'].first_ms / row['jax'].first_ms):.3f} with an empty cache and "
        f"{mean(lambda row: row['cached'].first_ms / row['jax'].first_ms):.3f} with a full one."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without", nargs="*", default=[], choices=PEERS[1:])
    parser.add_argument("--json", type=Path, help="where to write the measurements")
    options = parser.parse_args()
    suites = {"workloads": workloads.ALL, "programs": programs.ALL}
    every = {name: build for suite in suites.values() for name, build in suite.items()}
    if unknown := set(options.workloads) - set(every):
        parser.error(f"there is no workload {', '.join(unknown)}; there are {', '.join(every)}")
    chosen = {name: every[name] for name in options.workloads or every}
    listing = [sys.executable, "-c", "import run_torch; print(*run_torch.LOSSES)"]
    for_torch = subprocess.run(listing, cwd=FOLDER, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    torch_modes = {"torch": "eager", "torch.compile": "compiled"}
    torch = {
        name: Runner(FOLDER / "run_torch.py", mode) for name, mode in torch_modes.items() if name not in options.without
    }

    tables = [
        {name: compare(torch if name in for_torch else {}, name, options.rounds) for name in suite if name in chosen}
        for suite in suites.values()
    ]
    limits = product_limits(chosen)
    for rows in filter(None, tables):
        print_table(rows, limits)
    if options.json:
        figures = {
            workload: {"suite": suite, "limit_us": limits[workload]}
            | {name: measured._asdict() for name, measured in row.items()}
            for suite, rows in zip(suites, tables, strict=True)
            for workload, row in rows.items()
        }
        options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
