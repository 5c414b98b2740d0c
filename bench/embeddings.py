"""The sparse workloads beside PyTorch and TorchRec, and the costs of large tables, of resharding and of planning.

python embeddings.py TORCHRECS_PYTHON
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sparse_ids import BATCH, CRITEO_KAGGLE_ROWS, skewed_ids
from sparse_steps import resident_bytes

import ramie
from ramie import embedding

PLAIN = Path(__file__).with_name("run_sparse_torch.py")
OPTIMIZERS = ["adagrad", "row_wise_adagrad"]
ROUNDS, BATCHES = 3, 16


def header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")


def write_batches(file: str, name: str, rows_each: int = 1_000_000) -> int:
    """Ids like those of the plain workload. Returns the number of weights."""
    random = np.random.default_rng(0)
    rows, width, bag = (CRITEO_KAGGLE_ROWS, 16, 1) if name == "dlrm" else ([rows_each] * 8, 64, 20)
    ids = [[skewed_ids(random, count, (BATCH, bag)) for count in rows] for _ in range(BATCHES)]
    np.savez(file, rows=rows, width=width, ids=ids)
    return int(sum(rows) * width)


def step(python: str, *arguments: str) -> list[float]:
    output = subprocess.check_output([python, Path(__file__).with_name("sparse_steps.py"), *arguments], text=True)
    return list(map(float, output.splitlines()[-1].split()))


def against_peers(torchrec: str, file: str) -> None:
    header("a step, ms", "Ramie", "PyTorch", "ratio", "TorchRec", "ratio", "resident / (weights + state)")
    for name in ("bags", "dlrm"):
        weights = write_batches(file, name)
        for optimizer in OPTIMIZERS:
            runs = [
                [
                    *step(sys.executable, "ramie", name, optimizer, file),
                    json.loads(subprocess.check_output([sys.executable, PLAIN, name]))["step_us"] / 1e3,
                    step(torchrec, "torchrec", name, optimizer, file)[0],
                ]
                for _ in range(ROUNDS)
            ]
            ours, resident, plain, fused = np.median(runs, 0)
            held = 4 * weights * (2 if optimizer == "adagrad" else 1 + 1 / int(np.load(file)["width"]))
            figures = f"{ours:.1f} | {plain:.1f} | {plain / ours:.1f} | {fused:.1f} | {fused / ours:.2f}"
            print(f"| {name}, {optimizer} | {figures} | {resident / held:.3f} |", flush=True)


def by_rows(file: str) -> None:
    header("bags with so many rows in a table", "a step, ms", "distinct rows in a step", "ns for each")
    for rows in (100_000, 1_000_000):
        write_batches(file, "bags", rows)
        distinct = sum(len(np.unique(table)) for table in np.load(file)["ids"][0])
        ms = np.median([step(sys.executable, "ramie", "bags", "adagrad", file)[0] for _ in range(ROUNDS)])
        print(f"| {rows} | {ms:.1f} | {distinct} | {1e6 * ms / distinct:.0f} |", flush=True)


def timed(f: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return f(*arguments), time.perf_counter() - start


def resharding() -> None:
    rows, width = 1 << 23, 64
    source, target = np.ones(rows * width, np.float32), np.ones(rows * width, np.float32)
    memcpy = source.nbytes / min(timed(np.copyto, target, source)[1] for _ in range(ROUNDS))
    del source, target
    ramie.config.update("cpu_devices", 2)
    tables, mesh = [embedding.Table("t", rows, width)], ramie.make_mesh((2,), ("d",))
    bags = embedding.EmbeddingBagCollection(tables, 0, mesh=mesh, plan={"t": embedding.TableWise(0)})
    header("a table of 2 GiB goes on to", "seconds", "GB/s", "of memcpy's rate", "extra memory, MB")
    for sharding in (embedding.TableWise(1), embedding.RowWise(), embedding.ColumnWise(), embedding.TableWise(0)):
        Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from now.
        before = resident_bytes()
        (bags, _), seconds = timed(bags.reshard, {"t": sharding})
        peak = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
        rate, extra = 4 * rows * width / seconds, (peak - before) / 1e6
        print(f"| {sharding.kind} | {seconds:.2f} | {rate / 1e9:.1f} | {rate / memcpy:.2f} | {extra:.0f} |")


def planning() -> None:
    sizes = np.random.default_rng(0).integers(0, (21, 5, 8), (1000, 3)).tolist()
    fused = embedding.RowWiseAdagrad(0.1)
    tables = [
        embedding.Table(str(i), 10 << rows, 8 << width, optimizer=fused) for i, (rows, width, _) in enumerate(sizes)
    ]
    lengths = {str(i): 1 << length for i, (_, _, length) in enumerate(sizes)}
    options = embedding.PlannerOptions(devices=64, devices_per_host=8, memory=16 << 30, bag_lengths=lengths)
    proposal, seconds = timed(embedding.propose, tables, options)
    header("the planner", "seconds", "slowest device / mean")
    print(f"| 1,000 tables on 64 devices | {seconds:.2f} | {max(proposal.seconds) / np.mean(proposal.seconds):.3f} |")


if __name__ == "__main__":
    planning()
    resharding()
    with tempfile.TemporaryDirectory() as folder:
        by_rows(f"{folder}/batches.npz")
        against_peers(sys.argv[1], f"{folder}/batches.npz")
