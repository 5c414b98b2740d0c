"""Logs in other formats than CSV with a header."""

import bz2
import datetime
import decimal
import io
import json
import lzma
import re
import shutil
import signal
import subprocess
import time
import zipfile
import zoneinfo
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from program import (
    ON_TWO_PROCESSES,
    PROGRAM,
    SMALL,
    figures,
    predictions,
    run,
    sample,
    save,
)
from ramie import tabular
from ramie.errors import Error

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

OPTIONS = {"label": "clicked", "ignore": "time", "epochs": 2, "batch": 64}


def frame_of(log):
    frame = pd.read_csv(log)
    tags = [each.split("|") if isinstance(each, str) else [] for each in frame.tags]
    return frame.assign(tags=tags, clicked=frame.clicked == "yes", device=frame.device.astype("category"))


def in_partitions(frame, name):
    for day, first in enumerate(range(0, len(frame), 125)):
        Path(name, f"time={day}").mkdir(parents=True)
        frame[first : first + 125].drop(columns="time").to_parquet(f"{name}/time={day}/part-0.parquet")
    Path(name, "_SUCCESS").touch()


def as_stream(frame, name):
    table = pa.table(frame)
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table, 100)


WRITERS = {
    "parquet": lambda frame, name: frame.astype({"price": "float32"}).to_parquet(name, row_group_size=333),
    "parquet from polars": lambda frame, name: pl.from_pandas(frame).write_parquet(name),
    "partitions": in_partitions,
    "feather": lambda frame, name: feather.write_feather(frame, name),
    "a stream": as_stream,
    "json lines from python": lambda frame, name: save(name, "\n".join(map(json.dumps, frame.to_dict("records")))),
    "json lines": lambda frame, name: frame.to_json(name, orient="records", lines=True, compression="gzip"),
}


@pytest.mark.parametrize("how", WRITERS)
def test_any_format_gives_the_model_of_the_csv(clean, how):
    _, log, model, expected = clean
    WRITERS[how](frame_of(log), "log")
    run("train", "log", *SMALL, "--out", "model")
    for trained, given in ("model", log), ("model", "log"), (model, "log"):
        np.testing.assert_array_equal(predictions(trained, given), expected)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, lambda own: pa.table(own)[:700]])
def test_a_frame_gives_it_too(clean, make):
    _, log, _, expected = clean
    frame = make(frame_of(log))
    if isinstance(frame, pa.Table):  # In slices, which have offsets.
        frame = pa.concat_tables([frame, pa.table(frame_of(log))[700:]])
    predictor = tabular.train(frame, out="model", **OPTIONS)
    np.testing.assert_array_equal(predictions("model", log), expected)
    np.testing.assert_array_equal(predictor.predict(frame), expected.astype(np.float32))
    assert tabular.evaluate("model", frame) == figures("model", log)


def test_text_with_no_header_is_given_names(clean):
    rows, log, _, expected = clean
    run("train", save("bare", rows[1:]), *SMALL, "--columns", ",".join(rows[0]), "--out", "model")
    for given in "bare", log:
        np.testing.assert_array_equal(predictions("model", given), expected)
    done = run("train", "bare", "--no-header", "--label=c7", "--ignore=c1", "--epochs=1", "--out=numbered")
    assert "1350 rows to train on, 150 to validate" in done.stdout
    assert len(predictions("numbered", "bare")) == 1500


def test_each_type_of_arrow_is_the_cell_that_csv_would_have(clean):
    noon = datetime.datetime(1969, 12, 31, 12, 30, 5, 250_000)
    cells = {
        "-128": pa.array([-128], pa.int8()),
        "18446744073709551615": pa.array([2**64 - 1], pa.uint64()),
        "0.1": pa.array([0.1], pa.float32()),
        "1.5": pa.array(np.float16([1.5])),
        "-0.05": pa.array([decimal.Decimal("-0.05")], pa.decimal128(20, 2)),
        "true": pa.array([True]),
        "a text of more than twelve bytes": pa.array(["a text of more than twelve bytes"], pa.string_view()),
        "0x00ff": pa.array([b"\0\xff"], pa.binary(2)),
        "1969-12-31": pa.array([noon.date()]),
        "1969-12-31 12:30:05.250000000": pa.array([noon], pa.timestamp("ms")),
        "1969-12-31 07:00:05.250000000-05:30": pa.array([noon], pa.timestamp("ns", "-05:30")),
        "90": pa.array([datetime.timedelta(seconds=90)]),
        "7": pa.array([7]).dictionary_encode(),
        "": pa.nulls(1),
    }
    lists = {
        "list": pa.array([["a,b", 'c"']], pa.large_list(pa.string())),
        "pair": pa.array([[1, 2]], pa.list_(pa.int32(), 2)),
    }
    names = [f"c{i}" for i in range(len(cells))]
    own = pa.table(
        dict(zip(names, cells.values(), strict=True))
        | lists
        | {name: [cell] for name, cell in zip(*clean[0][:2], strict=True)}
    )
    feather.write_feather(own, "log")
    kept = json.loads(run("predict", clean[2], "log", "--json", "--keep", ",".join([*names, *lists])).stdout)
    assert [kept[name] for name in (*names, *lists)] == [*cells, ["a,b", 'c"'], ["1", "2"]]


def test_timestamps_and_vectors_are_features_in_any_form():
    random = np.random.default_rng(0)
    seconds, vectors = random.integers(1.7e9, 1.71e9, 4000), random.normal(size=(4000, 3)).round(3)
    y = random.logistic(size=4000) < 3 * (seconds // 3600 % 12 < 6) - 1.5 + 1.5 * vectors[:, 1]
    frame = pd.DataFrame({"at": pd.to_datetime(seconds, unit="s"), "v": vectors.tolist(), "y": y})
    frame.to_csv("log.csv", index=False)
    expected = tabular.train("log.csv", label="y", out="text").predict(frame)
    assert figures("text", "log.csv")["auc"] > 0.85
    np.testing.assert_array_equal(tabular.train(frame, label="y", out="typed").predict(frame), expected)
    counted = frame.assign(at=1000 * seconds)
    np.testing.assert_array_equal(
        tabular.train(counted, label="y", timestamp="at", out="ms").predict(counted), expected
    )


def test_nothing_is_retyped_silently():
    digits = [str(i % 5) for i in range(200)]
    frame = pd.DataFrame({"text": digits, "kind": pd.Categorical(digits), "y": np.arange(200) % 2})
    frame.to_parquet("log")
    done = run("train", "log", "--label=y", "--epochs=1", "--out=model")
    assert re.findall(r'  "\w+" +(\w+)', done.stdout) == ["number", "category"]
    assert '"text" is stored as text, but taken as numbers' in done.stderr


@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "Australia/Lord_Howe", "America/Nuuk", "Asia/Kolkata", "Europe/Dublin"]
)
def test_a_named_zone_gives_the_local_clock(clean, zone):
    seconds = np.random.default_rng(0).integers(2e8, 4e9, 1500)
    frame_of(clean[1]).assign(at=pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone)).to_parquet("log")
    kept = [
        json.loads(line)["at"] for line in run("predict", clean[2], "log", "--keep=at", "--json").stdout.splitlines()
    ]
    local = (datetime.datetime.fromtimestamp(int(each), zoneinfo.ZoneInfo(zone)) for each in seconds)
    assert kept == [str(each).removesuffix("+00:00") for each in local]


def parquet_of(frame, **options):
    return frame.to_parquet(row_group_size=500, **options)


def with_a_spoilt_page(frame):
    whole = bytearray(parquet_of(frame, write_page_checksum=True))
    column = pq.ParquetFile(io.BytesIO(whole)).metadata.row_group(1).column(1)
    whole[column.dictionary_page_offset + column.total_compressed_size - 1] ^= 1
    return bytes(whole)


def zipped(frame):
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as archive:
        archive.writestr("log.csv", frame.to_csv())
    return whole.getvalue()


def json_lines(frame):
    return frame.to_json(orient="records", lines=True)


BROKEN = {
    "log: cannot read it as Parquet": lambda frame: parquet_of(frame)[:-50],
    "log: row 501 or soon after: cannot read it as Parquet": with_a_spoilt_page,
    'log: row 700: column "clicked": the label is missing': lambda frame: parquet_of(
        frame.assign(clicked=frame.clicked.astype("boolean").mask(frame.index == 699))
    ),
    'log: column "extra": a struct is not read': lambda frame: parquet_of(frame.assign(extra=[{"a": 1}] * len(frame))),
    'log: it has no column "clicked"': lambda frame: parquet_of(frame.drop(columns="clicked")),
    'log: row 1: column "v": the vector has 1 numbers, not 2': lambda frame: parquet_of(
        frame.assign(v=[[0.5], *[[0.5, 1.5]] * 1499])
    ),
    "log has no rows": lambda frame: parquet_of(frame[:0]),
    "log:1501: the JSON is broken at byte": lambda frame: json_lines(frame) + '{"user": "u1", "cli',
    "log:1501: the line is no JSON object": lambda frame: json_lines(frame) + "[1]",
    'log:1501: column "tags": a list of lists': lambda frame: (
        json_lines(frame) + '{"tags": [{"a": [1]}], "clicked": true}'
    ),
    "log is JSON, but not one object on each line": lambda frame: frame.to_json(orient="records"),
    "log is a zip archive": zipped,
    "log is compressed with bzip2": lambda frame: bz2.compress(frame.to_csv().encode()),
    "log is compressed with xz": lambda frame: lzma.compress(frame.to_csv().encode()),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_or_another_format_is_named(clean, message):
    assert message in run("train", save("log", BROKEN[message](frame_of(clean[1]))), *SMALL, "--out=m", code=3).stderr
    assert not Path("m").exists()


def test_a_key_of_json_may_be_absent_nested_or_late():
    rows = [
        {"y": i % 2, "a": {"b": "xy"[i % 2]}} | ({"late": 1} if i > 1100 else {"some": 1.5} if i % 3 else {})
        for i in range(1200)
    ]
    done = run("train", save("log", "".join(json.dumps(row) + "\n" for row in rows)), "--label=y", "--out=model")
    assert re.findall(r'  "([\w.]+)" +(\w+)', done.stdout) == [("a.b", "category"), ("some", "number")]
    assert 'log:1102: left out "late"' in done.stderr
    done = run("predict", "model", "-", input='{"a": {"b": "y"}}')
    assert float(done.stdout.split()[1]) > 0.9
    assert 'no key "some"' in done.stderr
    assert 'no column "id"' in run("predict", "model", "log", "--keep=id", code=3).stderr


def test_without_arrow_a_parquet_file_says_what_to_install(clean):
    shutil.copy(PROGRAM.parents[1] / "src" / "libramie.so.0.1", ".")
    frame_of(clean[1]).to_parquet("log")
    assert (
        "pip install 'ramie[arrow]'"
        in run("train", "log", *SMALL, "--out=m", code=3, env={"LD_LIBRARY_PATH": "."}).stderr
    )


def test_python_says_what_is_wrong(clean):
    frame = frame_of(clean[1])
    with pytest.raises(TypeError, match="no option 'lable'"):
        tabular.train(frame, lable="clicked", out="model")
    with pytest.raises(Error, match="--batch may be from 1"):
        tabular.train(frame, out="model", **OPTIONS | {"batch": 0})
    with pytest.raises(Error, match="this is a list, and not one value"):
        tabular.Predictor(clean[2]).predict(frame.to_dict("list"))
    assert tabular.Predictor(clean[2]).predict(frame.iloc[1]) == pytest.approx(clean[3][1], abs=1e-6)
    with pytest.raises(Error, match='the frame: row 3: column "price": "cheap" is not a number'):
        tabular.Predictor(clean[2]).predict(frame.assign(price=["1", "2", "3", "cheap"] * 375))


@pytest.fixture
def in_row_groups():
    frame_of(save("log.csv", sample(12_000))).to_parquet("log", row_group_size=700)
    return ["train", "log", "--label=clicked", "--time=time", "--epochs=2", "--batch=32"]


def test_processes_share_out_the_row_groups_and_learn_as_one_does(in_row_groups):
    alone, both = run(*in_row_groups, "--out=one"), run(*in_row_groups, "--out=two", launcher=ON_TWO_PROCESSES)
    assert both.stdout.split(", in batches")[0] == alone.stdout.split(", in batches")[0]
    test = save("test", sample(20_000, seed=1))
    assert figures("two", test)["log_loss"] == pytest.approx(figures("one", test)["log_loss"], abs=0.003)
    assert np.abs(predictions("two", test) - predictions("one", test)).max() > 1e-3  # So its batches were others.


@pytest.mark.parametrize(
    "options", [[], ["--user=user", "--item=item", "--history=4"], ["--user=user", "--item=item", "--model=two-tower"]]
)
def test_a_kill_and_a_resume_give_the_uninterrupted_result(in_row_groups, options):
    train = [*in_row_groups, *options]
    run(*train, "--out=whole")
    with subprocess.Popen([PROGRAM, *train, "--out=cut", "--checkpoint-every=0.02"], stdout=subprocess.DEVNULL) as job:
        while job.poll() is None and not Path("cut/ramie-checkpoint/manifest.json").exists():
            time.sleep(0.001)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert "resuming after step" in run(*train, "--out=cut", "--resume").stdout
    command = "recommend" if "--model=two-tower" in options else "predict"
    assert run(command, "cut", "log").stdout == run(command, "whole", "log").stdout
