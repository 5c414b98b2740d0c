"""Running the program ramie as a user does."""

import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ramie

ROOT = Path(__file__).parents[2]
PROGRAM = Path(ramie.__file__).parents[2] / "apps" / "ramie"
ON_TWO_PROCESSES = [ROOT / "tools" / "run_locally.sh", "shared", "-n", "2"]
SMALL = ["--label", "clicked", "--ignore", "time", "--epochs", "2", "--batch", "64"]


@pytest.fixture
def in_a_folder_of_its_own(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAMIE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "kernels"))
    monkeypatch.delenv("RAMIE_CPU_DEVICES", raising=False)


def run(*arguments, code=0, launcher=(), **options):
    done = subprocess.run([*launcher, PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == code, done.stderr
    return done


def sample(rows=1500, seed=0):
    return list(csv.reader(io.StringIO(run("sample", "--rows", rows, "--seed", seed).stdout)))


def text_of(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def save(name, content):
    content = text_of(content) if isinstance(content, list) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def predictions(model, file, *options):
    lines = run("predict", model, file, *options).stdout.split()
    assert lines[0] == "probability"
    return np.array([np.nan if line == "NA" else float(line) for line in lines[1:]])


def figures(model, file):
    return json.loads(run("eval", model, file, "--json").stdout)


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """A log's rows, its file, its model and that model's predictions."""
    folder, rows = tmp_path_factory.mktemp("clean"), sample()
    log = save(folder / "log.csv", rows)
    run("train", log, *SMALL, "--out", folder / "model")
    return rows, log, folder / "model", predictions(folder / "model", log)


def changed(rows, column, change):
    at = rows[0].index(column)
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


def with_cell(rows, line, column, cell):
    return [*rows[: line - 1], changed([rows[0], rows[line - 1]], column, lambda _: cell)[1], *rows[line:]]
