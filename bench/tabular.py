"""The program ramie: its accuracy on real data, its rate and memory on a long log, and the time to score one row.

python tabular.py BUILD_FOLDER
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from embeddings import header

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


def long_logs() -> None:
    header("rows", "from the file, rows/s", "from memory", "ratio", "the survey, s", "peak MB", "without the tables")
    for rows in (1_000_000, 10_000_000):
        with open("log.tsv", "w") as log:
            subprocess.run([PROGRAM, "sample", "--format=criteo", f"--rows={rows}"], stdout=log, check=True)
        from_file, from_memory, survey = map(float, output(BUILD / "bench" / "training_from_file", "log.tsv").split())
        train = [str(PROGRAM), "train", "log.tsv", "--format=criteo", "--epochs=1", "--out=long", "--overwrite"]
        peak = 1024 * os.wait4(subprocess.Popen(train, stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss
        table_rows, width = map(int, re.findall(r"have (\d+) rows of (\d+)", output(PROGRAM, "inspect", "long"))[0])
        tables = 4 * table_rows * (width + 3)  # With the linear part's weight, and the optimisers' state for both.
        figures = f"{from_file:.0f} | {from_memory:.0f} | {from_file / from_memory:.2f} | {survey:.0f}"
        print(f"| {rows} | {figures} | {peak / 1e6:.0f} | {(peak - tables) / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if "RAMIE_SHARED" in os.environ:
            real_data()
        else:
            print("\nThe accuracy on real data is skipped: RAMIE_SHARED does not name a folder with it.")
        long_logs()
