"""The program ramie: its accuracy on real data, its rate and memory on a long log, and the time to score one row.

python tabular.py BUILD_FOLDER
"""

import csv
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import pyarrow as pa
from embeddings import header
from pyarrow import csv as pa_csv
from pyarrow import dataset

from ramie.tabular import Predictor

BUILD = Path(sys.argv[1]).resolve()
PROGRAM = BUILD / "apps" / "ramie"
DATA = Path(os.environ.get("RAMIE_SHARED", "")).resolve() / "data"
LAUNCHER = Path(__file__).resolve().parents[1] / "tools" / "run_locally.sh"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def auc(model: str, file: Path) -> float:
    return float(json.loads(output(PROGRAM, "eval", model, file, "--json"))["auc"])


def real_data() -> None:
    header("test AUC", "1 device", "2", "4", "2 processes", "int8", "training, s", "one row, us")
    for name, label in (("adult", "income"), ("movietweetings", "liked")):
        test = DATA / name / "test.csv"
        train: list[str | Path] = [PROGRAM, "train", DATA / name / "train.csv", "--label", label, "--overwrite"]
        start = time.perf_counter()
        output("env", "RAMIE_CACHE_DIR=", *train, "--out", "1")
        seconds = time.perf_counter() - start
        for count in "24":
            output(*train, "--out", count, "--devices", count)
        output(LAUNCHER, "shared", "-n", "2", *train, "--out", "processes")
        output(PROGRAM, "quantize", "1", "--out", "int8", "--overwrite")
        figures = " | ".join(f"{auc(model, test):.4f}" for model in ("1", "2", "4", "processes", "int8"))
        print(f"| {name} | {figures} | {seconds:.1f} | {one_row(Predictor('1'), test):.0f} |", flush=True)


def one_row(predictor: Predictor, file: Path) -> float:
    """In microseconds."""
    row = next(csv.DictReader(file.read_text().splitlines()))
    return sorted(timeit.repeat(lambda: predictor.predict(row), number=1, repeat=10_001))[5000] * 1e6


def as_parquet(log: str) -> str:
    """With the types that Arrow would infer, but for the ids, and its default row groups and compression."""
    types = (
        {"label": pa.int8()}
        | {f"I{i}": pa.int64() for i in range(1, 14)}
        | {f"C{i}": pa.string() for i in range(1, 27)}
    )
    options = pa_csv.ReadOptions(column_names=list(types)), pa_csv.ParseOptions(delimiter="\t")
    batches = pa_csv.open_csv(log, *options, pa_csv.ConvertOptions(column_types=types))
    dataset.write_dataset(
        batches,
        "parquet",
        format="parquet",
        min_rows_per_group=1 << 17,
        preserve_order=True,
        existing_data_behavior="delete_matching",
    )
    return "parquet"


def bytes_read(train: list[str], *launcher: str | Path) -> list[int]:
    """By each process, as the kernel counts them."""
    counting = ["sh", "-c", '"$@" >/dev/null && grep rchar /proc/$$/io', "sh"]
    return [int(count) for count in re.findall(r"rchar: (\d+)", output(*launcher, *counting, *train))]


def long_logs() -> None:
    header("rows", "from the file, rows/s", "from memory", "ratio", "the survey, s")
    for rows, convert in (1_000_000, str), (10_000_000, as_parquet):
        with open("log.tsv", "w") as log:
            subprocess.run([PROGRAM, "sample", "--format=criteo", f"--rows={rows}"], stdout=log, check=True)
        file = convert("log.tsv")
        from_file, from_memory, survey = map(float, output(BUILD / "bench" / "training_from_file", file).split())
        figures = f"{from_file:.0f} | {from_memory:.0f} | {from_file / from_memory:.2f} | {survey:.0f}"
        print(f"| {rows} in {file} | {figures} |", flush=True)
    train = [str(PROGRAM), "train", file, "--format=criteo", "--epochs=1", "--out=long", "--overwrite"]
    (alone,), shared = bytes_read(train), bytes_read(train, LAUNCHER, "shared", "-n", "2")
    peak = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        f"\nAt most {peak / 1e6:.0f} MB. Two processes read",
        *(f"{own / alone:.2f}" for own in shared),
        "of one's bytes.",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if "RAMIE_SHARED" in os.environ:
            real_data()
        else:
            print("\nThe accuracy on real data is skipped: RAMIE_SHARED does not name a folder with it.")
        long_logs()
