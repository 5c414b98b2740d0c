"""Times dense training steps on Ramie and on its peers in turn, and prints a table and JSON.

The workloads and their runners are in `$RAMIE_SHARED/peers`. Each measurement is a process of its own.
"""

import argparse
import importlib
import json
import math
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any, NamedTuple

RUNNERS = {
    "ramie": ("run_dense.py", "ramie"),
    "jax": ("run_dense.py", "jax"),
    "torch": ("run_torch.py", "eager"),
    "torch.compile": ("run_torch.py", "compiled"),
}
LOSS_TOLERANCE = 1e-3


class Measurement(NamedTuple):
    step_us: float
    first_ms: float
    peak_mb: float
    losses: list[float]


def measure(peers: Path, framework: str, workload: str, cache: str = "") -> Measurement:
    script, mode = RUNNERS[framework]
    # A child starts from its parent's peak memory, so this process stays small until all is measured.
    command = [sys.executable, str(peers / script), mode, workload]
    with subprocess.Popen(
        command, env=os.environ | {"RAMIE_CACHE_DIR": cache}, stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{framework} failed on {workload}")
    result = json.loads(output)
    return Measurement(result["step_us"], result["first_ms"], usage.ru_maxrss / 1024, result["losses"])


def compare(peers: Path, workload: str, frameworks: list[str], rounds: int) -> dict[str, Measurement]:
    """The medians for each framework. Exits if the losses disagree."""
    runs = [{name: measure(peers, name, workload) for name in frameworks} for _ in range(rounds)]
    medians = {}
    for name in frameworks:
        steps, firsts, peaks, losses = zip(*(run[name] for run in runs), strict=True)
        ours = runs[0]["ramie"].losses
        if not all(math.isclose(a, b, rel_tol=LOSS_TOLERANCE) for a, b in zip(losses[0], ours, strict=True)):
            sys.exit(f"{workload}: the losses of {name} are {losses[0]}, but Ramie's are {ours}")
        medians[name] = Measurement(
            statistics.median(steps), statistics.median(firsts), statistics.median(peaks), losses[0]
        )
    with tempfile.TemporaryDirectory() as cache:
        _, medians["ramie, cached"] = (measure(peers, "ramie", workload, cache) for _ in range(2))
    return medians


def product_flops(jaxpr: Any) -> int:
    """The operations in the matrix products and convolutions of a program, as JAX traces it."""
    total = 0
    for equation in jaxpr.eqns:
        options = equation.params
        if equation.primitive.name == "dot_general":
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in options["dimension_numbers"][0][0])
            total += 2 * depth * equation.outvars[0].aval.size
        elif equation.primitive.name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            total += (
                2
                * kernel.size
                // kernel.shape[options["dimension_numbers"].rhs_spec[0]]
                * equation.outvars[0].aval.size
            )
        elif inner := options.get("jaxpr", options.get("call_jaxpr")):
            total += options.get("length", 1) * product_flops(inner)
    return total


def product_limits(builders: dict[str, Any]) -> dict[str, float]:
    """For each workload, the microseconds that its products would take at the rate of a large one."""
    jax = importlib.import_module("jax")
    square = importlib.import_module("ramie.numpy").ones((1024, 1024))
    rate = 2 * 1024**3 / min(timeit.repeat(lambda: (square @ square).block_until_ready(), number=1, repeat=20))
    steps = {name: build(jax) for name, build in builders.items()}
    return {
        name: product_flops(jax.make_jaxpr(step)(*arguments)) / rate * 1e6 for name, (step, *arguments) in steps.items()
    }


def print_table(results: dict[str, dict[str, Measurement]], limits: dict[str, float]) -> None:
    headings = ["workload", *(f"{name} us" for name in RUNNERS), "best peer / ramie", "share of limit"]
    headings += ["first call ms, ramie / cached / jax", "peak MB, ramie / jax"]
    print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    ratios = []
    for workload, row in results.items():
        ours, jax = row["ramie"], row["jax"]
        ratios.append(min(peer.step_us for name, peer in row.items() if "ramie" not in name) / ours.step_us)
        cells = [
            workload,
            *(f"{row[name].step_us:,.0f}" if name in row else "" for name in RUNNERS),
            f"{ratios[-1]:.2f}",
            f"{limits[workload] / ours.step_us:.0%}",
            f"{ours.first_ms:.0f} / {row['ramie, cached'].first_ms:.0f} / {jax.first_ms:.0f}",
            f"{ours.peak_mb:.0f} / {jax.peak_mb:.0f}",
        ]
        print(f"| {' | '.join(cells)} |")
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without", nargs="*", default=[], choices=["torch", "torch.compile"])
    parser.add_argument("--json", type=Path, help="where to write the measurements")
    options = parser.parse_args()
    if "RAMIE_SHARED" not in os.environ:
        print("skipped: RAMIE_SHARED does not name a folder with peers/workloads.py")
        return
    peers = Path(os.environ["RAMIE_SHARED"]).resolve() / "peers"
    every = runpy.run_path(str(peers / "workloads.py"))["ALL"]
    if unknown := set(options.workloads) - set(every):
        parser.error(f"there is no workload {', '.join(unknown)}; there are {', '.join(every)}")
    builders = {name: every[name] for name in options.workloads or every}
    listing = [sys.executable, "-c", "import run_torch; print(*run_torch.LOSSES)"]
    for_torch = subprocess.run(listing, cwd=peers, check=True, stdout=subprocess.PIPE, text=True).stdout.split()

    results = {}
    for workload in builders:
        frameworks = [
            name for name in RUNNERS if name not in options.without and (workload in for_torch or "torch" not in name)
        ]
        results[workload] = compare(peers, workload, frameworks, options.rounds)
    limits = product_limits(builders)
    print_table(results, limits)
    if options.json:
        rows = {
            w: {"limit_us": limits[w]} | {name: m._asdict() for name, m in row.items()} for w, row in results.items()
        }
        options.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
