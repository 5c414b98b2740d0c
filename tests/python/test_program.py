"""The program ramie, run as a user runs it."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ramie
from c_library import CLibrary
from program import (
    ON_TWO_PROCESSES,
    PROGRAM,
    ROOT,
    SMALL,
    changed,
    figures,
    predictions,
    run,
    sample,
    save,
    text_of,
    with_cell,
)
from ramie.tabular import Predictor

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

SAVED_AS = {
    "by a European spreadsheet": lambda rows: (
        "\ufeffsep=;\r\n"
        + text_of(
            changed(
                changed(rows, "price", lambda c: c and c.replace(".", ",") + "0" * (c[0] > "3")), "clicked", str.upper
            ),
            delimiter=";",
            lineterminator="\r\n",
        )
    ),
    "with tabs, quotes and a title": lambda rows: (
        "Who clicked, and when\n\n" + text_of([[c.title() for c in rows[0]], *rows[1:]], delimiter="\t", quoting=1)
    ),
    "with spaces and empty rows": lambda rows: "".join(" , ".join(row) + ",\n\n \n" for row in rows),
    "with bars, in another order": lambda rows: text_of([row[::-1] for row in rows], delimiter="|"),
    "with a header of two lines": lambda rows: [[name.replace("time", "ti\nme") for name in rows[0]], *rows[1:]],
    "with currency signs and failed formulas": lambda rows: changed(
        rows, "price", lambda c: f"${c}" if c else "#DIV/0!"
    ),
    "gzipped, with other marks": lambda rows: gzip.compress(
        text_of(
            changed(changed(rows, "price", lambda c: c or "N/A"), "clicked", {"yes": "TRUE", "no": "FALSE"}.get),
            lineterminator="\r",
        ).encode()
    ),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_ones_model(clean, how):
    rows, log, model, expected = clean
    run("train", save("saved", SAVED_AS[how](rows)), *SMALL, "--out", "model")
    np.testing.assert_array_equal(predictions("model", log), expected)
    np.testing.assert_array_equal(predictions(model, "saved"), expected)


def test_lists_as_python_writes_them_are_bags(clean):
    rows, _, _, expected = clean
    log = save("log", changed(rows, "tags", lambda c: str(c.split("|") if c else [])))
    run("train", log, *SMALL, "--out", "model")
    np.testing.assert_array_equal(predictions("model", log), expected)


def test_a_name_may_be_spelled_with_other_gaps(clean):
    rows = [[name.replace("user", "user_id") for name in clean[0][0]], *clean[0][1:]]
    run("train", save("log", rows), *SMALL, "--out", "model")
    rows[0][1] = "User Id"
    expected = predictions("model", "log")
    np.testing.assert_array_equal(predictions("model", save("spaced", rows)), expected)
    assert Predictor("model").predict(dict(zip(*rows[:2], strict=True))) == pytest.approx(expected[0], abs=1e-6)


def test_prediction_takes_any_order_of_columns_a_pipe_and_no_label(clean):
    rows, _, model, expected = clean
    piped = run("predict", model, "-", input=text_of([row[-2:0:-1] for row in rows])).stdout.split()[1:]
    np.testing.assert_array_equal(np.array(piped, float), expected)
    assert 'no column "user"' in run("predict", model, save("few", [row[2:] for row in rows]), code=3).stderr


def test_eval_gives_the_figures_of_the_predictions(clean):
    rows, log, model, p = clean
    y = np.array([row[-1] == "yes" for row in rows[1:]])
    got = figures(model, log)
    assert got["rows"] == len(y)
    assert got["auc"] == pytest.approx(np.mean(np.sign(p[y, None] - p[~y]) + 1) / 2, abs=1e-4)
    assert got["log_loss"] == pytest.approx(-np.mean(np.log(np.where(y, p, 1 - p))), abs=1e-6)
    assert got["calibration"] == pytest.approx(p.sum() / y.sum(), abs=1e-6)


BROKEN = {
    'log:700: column "price": "cheap" is not a number': lambda rows: with_cell(rows, 700, "price", "cheap"),
    'log:9: column "clicked": "maybe" is a third value': lambda rows: with_cell(rows, 9, "clicked", "maybe"),
    'log:9: column "clicked": the label is missing': lambda rows: with_cell(rows, 9, "clicked", ""),
    'log:1502: column "device": the row ends before it': lambda rows: [*rows, rows[1][:3]],
    'log:1502: column "8": the row has "x" here': lambda rows: [*rows, [*rows[1], "x"]],
    'column "clicked": there is only one class': lambda rows: changed(rows, "clicked", lambda _: "no"),
    'log:1: the header has no column "clicked"': lambda rows: [row[:-1] for row in rows],
    'more than one column "user"': lambda rows: [[row[1], *row] for row in rows],
    "log:1502: a quoted cell that begins in this row is not closed": lambda rows: text_of(rows) + '1,"u\n2,u\n',
    "log:1502: a line may have 1048576 bytes": lambda rows: text_of(rows) + "x" * (2 << 20),
    "log:1: a file may have 2048 columns": lambda rows: [rows[0] + [f"c{i}" for i in range(2048)]],
    "log:1: this is not UTF-8": lambda rows: text_of(rows).encode("utf-16"),
    "unexpected end of file": lambda rows: gzip.compress(text_of(rows).encode())[:-100],
    "incorrect header check": lambda rows: (
        gzip.compress(text_of(rows[:700]).encode()) + b"?" + gzip.compress(text_of(rows[700:]).encode())[1:]
    ),
    "log:5: a quoted cell that begins": lambda rows: (
        text_of(with_cell(with_cell(rows, 5, "device", "OPEN"), 9, "device", "CLOSE"))
        .replace("OPEN", '"a')
        .replace("CLOSE", 'b"')
    ),
    "log has no rows": lambda rows: rows[:1],
    "log is empty": lambda rows: "",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused_with_its_place_and_cause(clean, message):
    assert message in run("train", save("log", BROKEN[message](clean[0])), *SMALL, "--out", "model", code=3).stderr
    assert not Path("model").exists()


def test_bad_rows_may_be_skipped_and_are_reported(clean):
    rows, _, model, expected = clean
    log = save("log", with_cell(with_cell(rows, 5, "price", "a"), 50, "price", "b"))
    assert "log:50" in run("train", log, *SMALL, "--out", "model", "--max-bad-rows", 1, code=3).stderr
    said = run("train", log, *SMALL, "--out", "model", "--max-bad-rows", 2).stderr
    assert re.search("log:5: skipped.*log:50: skipped.*bad rows skipped: 2", said, re.S)
    expected = np.where(np.isin(np.arange(len(expected)), [3, 48]), np.nan, expected)
    np.testing.assert_array_equal(predictions(model, log, "--max-bad-rows", 2), expected)


def test_a_stray_quote_or_byte_spoils_only_its_own_row(clean):
    rows, _, model, expected = clean
    text = text_of(with_cell(with_cell(rows, 5, "device", "QUOTE"), 50, "device", "BYTE")).encode()
    log = save("log", text.replace(b"QUOTE", b'"27" tv').replace(b"BYTE", b"t\xe9l\xe9"))
    assert "log:50: this is not UTF-8" in run("predict", model, log, "--max-bad-rows", 1, code=3).stderr
    expected = np.where(np.isin(np.arange(len(expected)), [3, 48]), np.nan, expected)
    np.testing.assert_array_equal(predictions(model, log, "--max-bad-rows", 2), expected)


def test_stray_quotes_between_tabs_lose_no_row(clean):
    rows, _, model, expected = clean
    marks = iter(['"a', "b", 'c"', '"d" e', "f"] * 300)
    lines = [[*rows[0], "note"], *([*row, next(marks)] for row in rows[1:])]
    log = save("log", "".join("\t".join(line) + "\n" for line in lines))
    np.testing.assert_array_equal(predictions(model, log), expected)


def test_a_row_of_delimiters_has_a_prediction_and_is_not_trained_on(clean):
    rows, _, model, expected = clean
    log = save("log", [*rows[:100], [""] * 7, *rows[100:]])
    np.testing.assert_array_equal(np.delete(predictions(model, log), 99), expected)
    assert "log:101: skipped 1 rows of nothing but delimiters" in run("train", log, *SMALL, "--out", "model").stderr


def test_case_matters_only_where_training_had_both():
    values = {"iPhone": 1, "mobile": 0, "TV": 1, "tv": 0}
    run("train", save("log", [["x", "y"], *[*values.items()] * 100]), "--label", "y", "--out", "model")
    p = predictions("model", save("new", [[x] for x in ["x", *values, "IPHONE", "Mobile", "Tv", "other"]]))
    assert (p[4], p[5], p[6]) == (p[0], p[1], p[7])
    assert p[3] < 0.5 < p[2]


@pytest.mark.parametrize(
    ("column", "change", "warning"),
    [
        ("user", lambda c: "new" + c, 'never seen 1500 of the 1500 values in the column "user"'),
        ("item", lambda _: "", 'the column "item" is empty in 1500 of 1500 rows'),
        ("price", lambda c: c and float(c) * 1000, r'the column "price" are about (9\d\d|10\d\d) times larger'),
    ],
)
def test_a_feed_that_is_unlike_training_is_named_by_column(clean, column, change, warning):
    rows, log, model, _ = clean
    assert "the column" not in run("predict", model, log).stderr
    said = run("predict", model, save("feed", changed(rows, column, change))).stderr
    assert re.search(warning, said)
    assert said.count("the column") == 1


def coins(design, seed, rows=20_000):
    """A log whose label nothing can predict, though a column's later values tell of it."""
    clicks, session, lines = np.random.default_rng(seed).integers(0, 2, rows), seed * rows, []
    for i, click in enumerate(clicks):
        cell = {"number": session + 0.5, "history": f"s{session}|t{session // 2}"}.get(design, f"s{session}")
        lines.append([seed * rows + i, cell, click])
        session += click
    lines = {"reversed": lines[::-1], "by label": sorted(lines, key=lambda line: line[2])}.get(design, lines)
    return [["t", "session", "y"], *lines]


@pytest.mark.parametrize(
    ("design", "option"),
    [
        *[(design, "--time=t") for design in ("plain", "history", "reversed", "by label")],
        *[(design, "--ignore=t") for design in ("plain", "number")],
        ("plain", "--time=t --max-ids=300"),
    ],
)
def test_a_label_that_cannot_be_predicted_is_not(design, option):
    done = run("train", save("log", coins(design, 0)), "--label", "y", *option.split(), "--out", "model")
    reported = float(re.findall(r"at best.*log loss (\S+)", done.stdout)[0])
    later = figures("model", save("later", coins(design, 1)))["log_loss"]
    assert [reported, later] == pytest.approx([np.log(2)] * 2, abs=0.01)
    assert "no better than a constant" in done.stderr


def test_a_long_log_that_is_sorted_by_its_label_trains_as_well():
    random = np.random.default_rng(0)
    x = random.integers(0, 10, 600_000)
    y = random.random(len(x)) < (x + 0.5) / 10
    run(
        "train",
        save("log", "x,y\n" + "".join(f"v{x[i]},{y[i]}\n" for i in np.argsort(y, kind="stable"))),
        "--label=y",
        "--epochs=1",
        "--out=m",
    )
    found = predictions("m", save("each", [["x"], *([f"v{i}"] for i in range(10))]))
    np.testing.assert_allclose(found, (np.arange(10) + 0.5) / 10, atol=0.02)


def test_ids_vectors_amounts_and_times_are_told_by_their_values():
    random = np.random.default_rng(0)
    liking = random.normal(size=300)

    def log(name):
        lines = [["sku", "who", "v", "spend_per_sku", "at", "y"]]
        for who, v, hour in zip(
            random.integers(0, 300, 6000), random.normal(size=(6000, 3)), random.integers(0, 24, 6000), strict=True
        ):
            y = random.logistic() < 1.5 * liking[who] + 1.5 * v[1] + 3 * (hour % 12 < 6) - 1.5
            at = f"{random.integers(1, 29)}/03/2024 {hour}:15"
            lines.append(
                [who % 7, who, "|".join(f"{e:.2f}" for e in v), f"1 {random.integers(100, 999)},77", at, int(y)]
            )
        return save(name, lines)

    done = run("train", log("log"), "--label", "y", "--out", "model")
    assert re.findall(r'  "\w+" +(\w+)', done.stdout) == ["category", "category", "vector", "number", "time"]
    assert figures("model", log("later"))["auc"] > 0.86


def test_the_order_of_day_and_month_is_settled_by_other_rows_or_refused():
    def train(days, **expected):
        rows = [["at", "x", "y"], *([f"{1 + i % days:02}/{1 + i // 250:02}/2024", i % 2, i % 2] for i in range(500))]
        return run("train", save("log", rows), "--label=y", "--time=at", f"--out={days}", "--epochs=1", **expected)

    assert "440 rows to train on, 60 to validate" in train(25).stdout
    assert "may have the day or the month first" in train(12, code=3).stderr


def test_a_second_run_to_the_same_folder_is_refused_at_once():
    train = ["train", save("log", sample(12_000)), *SMALL[:4], "--batch=1", "--out=model", "--overwrite"]
    with subprocess.Popen([PROGRAM, *train], stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        try:
            assert "another run is writing to model" in run(*train, code=4).stderr
        finally:
            first.kill()


def test_a_model_remembers_its_decimal_mark():
    save("log", "amount;y\n" + "".join(f"{1 + i % 3}.500;{int(i % 3 > 0)}\n{i % 3 + 1};0\n" for i in range(200)))
    run("train", "log", "--label", "y", "--decimal", "comma", "--out", "model")
    assert figures("model", "log")["auc"] == 1
    large, small = Predictor("model").predict([{"amount": "2.500"}, {"amount": 2.125}])
    assert small < 0.2 < 0.8 < large


def test_numbers_are_neither_lost_nor_invented_silently():
    rows = [["odd", "cost", "items", "y"]]
    rows += [
        [f"{i}.5" if i else "05", f"${i + 1},000.5", i % 5 or "7|8", "none" if i % 3 else "click"] for i in range(300)
    ]
    done = run("train", save("log", rows), "--label", "y", "--out", "model", "--epochs", 1)
    assert re.findall(r'  "\w+" +(\w+)', done.stdout) == ["number", "number", "bag"]
    assert 'is "click" rather than "none"' in done.stdout
    lists = save("lists", [["items", "y"], *([f"{i % 5},10" if i % 4 else "7", i % 2] for i in range(300))])
    assert "needs --bag" in run("train", lists, "--label", "y", "--out", "other", code=3).stderr


def test_roles_are_inferred_and_can_be_overridden_and_leaks_are_named():
    rows = [["zeros", "long", "shop_id", "code", "words", "after", "y"]]
    rows += [[f"{i % 7:03}", 10**17 + i % 5, i % 4, i % 6, f"a b{i % 3}", f"{i % 2}!", i % 2] for i in range(400)]
    done = run("train", save("log", rows), "--label", "y", "--out", "model", "--category", "code", "--bag", "words: ")
    roles = re.findall(r'  "(\w+)" +(\w+) .*?(\d+) frequent', done.stdout)
    assert roles[:3] == [("zeros", "category", "7"), ("long", "category", "5"), ("shop_id", "category", "4")]
    assert roles[3:5] == [("code", "category", "6"), ("words", "bag", "4")]
    assert 'the column "after" predicts the label alone' in done.stderr
    assert '"zeros"' not in done.stderr


def test_weights_count_and_time_holds_out_the_latest():
    rows = [["day", "w", "x", "y"]]
    rows += [[f"2024-01-{1 + i % 20:02}", 1 + 3 * (i // 20 % 2), "a", i // 20 % 2] for i in range(4000)]
    done = run("train", save("log", rows), "--label", "y", "--weight", "w", "--time", "day", "--out", "model")
    assert re.search(r"3[46]00 rows to train on, [46]00 to validate", done.stdout)
    assert predictions("model", "log")[0] == pytest.approx(0.8, abs=0.02)


def test_options_come_from_a_config_file_too(clean):
    _, log, _, expected = clean
    save(
        "train.toml",
        f'\ufefffiles = ["{log}"]\nlabel = "clicked"\nignore = ["time"]\nepochs = 2\nbatch = 64\nout = "m"\n',
    )
    run("train", "--config", "train.toml")
    np.testing.assert_array_equal(predictions("m", log), expected)
    assert "lable" in run("train", log, "--out", "n", "--config", save("typo", 'lable = "x"'), code=2).stderr


def test_a_model_is_never_overwritten_unasked_and_a_damaged_one_is_refused(clean):
    _, log, model, _ = clean
    assert "--overwrite" in run("train", log, *SMALL, "--out", model, code=4).stderr
    Path("own/checkpoint").mkdir(parents=True)
    save("own/manifest.json", "{}")
    run("train", log, *SMALL, "--out", "own", "--resume", code=4)
    assert Path("own/checkpoint").exists()
    run("train", log, "--init-from", model, "--number", "user", "--out", "next", code=2)
    run("quantize", model, "--out", model, code=4)
    run("quantize", model, "--out", "copy")
    largest = max(Path("copy").rglob("*.safetensors"), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1] + b"?")
    run("inspect", "copy", code=4)
    assert "holds no model" in run("predict", ".", log, code=4).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_resumed_run_gives_the_uninterrupted_result(how):
    train = ["train", save("log", sample(12_000)), *SMALL[:4], "--epochs=3", "--batch=16"]
    run(*train, "--out", "whole")
    with subprocess.Popen([PROGRAM, *train, "--out=cut", "--checkpoint-every=0.02"], stdout=subprocess.DEVNULL) as job:
        while job.poll() is None and not (
            Path("cut/manifest.json").exists() and Path("cut/ramie-checkpoint/manifest.json").exists()
        ):
            time.sleep(0.001)
        job.send_signal(how)
    assert job.returncode == (130 if how == signal.SIGINT else -how)
    assert "--resume" in run(*train, "--out", "cut", code=4).stderr
    assert "--seed" in run(*train, "--out", "cut", "--resume", "--seed=1", code=2).stderr
    assert "resuming after step" in run(*train, "--out", "cut", "--resume").stdout
    np.testing.assert_array_equal(predictions("cut", "log"), predictions("whole", "log"))


def test_a_run_that_was_stopped_under_format_version_1_resumes():
    shutil.copytree(ROOT / "tests" / "fixtures" / "run1", ".", dirs_exist_ok=True)
    options = ["--label=clicked", "--ignore=time,item", "--model=dlrm", "--width=2", "--batch=2", "--epochs=3"]
    said = run("train", "log.csv", *options, "--out=model", "--resume").stdout
    assert "resuming after step 94" in said
    assert float(re.findall(r"epoch  1.00 .*log loss (\S+)", said)[0]) == pytest.approx(0.8257, abs=1e-3)


def test_tomorrows_log_goes_on_from_todays_model(clean):
    _, _, model, _ = clean
    tomorrow, test = save("tomorrow", sample(seed=1)), save("test", sample(20_000, seed=2))
    run("train", tomorrow, *SMALL, "--out", "afresh")
    run("train", tomorrow, *SMALL, "--init-from", model, "--out", "next")
    users = [int(re.findall(r'"user" .*?(\d+) frequent', run("inspect", m).stdout)[0]) for m in (model, "next")]
    assert users[1] > users[0]
    assert figures("next", test)["log_loss"] < min(figures(m, test)["log_loss"] for m in (model, "afresh"))


@pytest.mark.parametrize(
    ("launcher", "options"),
    [
        ((), ["--devices=4", "--sharding=row_wise", "--sharding=tags=column_wise"]),
        ((), ["--devices=3", "--rebalance-every=5"]),
        (ON_TWO_PROCESSES, []),
    ],
)
def test_devices_processes_and_uneven_files_change_nothing(clean, launcher, options):
    rows, log, _, expected = clean
    files = save("a", rows[:101]), save("b", [rows[0], *rows[101:]])
    run("train", *files, *SMALL, "--out", "model", *options, launcher=launcher)
    np.testing.assert_allclose(predictions("model", log), expected, atol=1e-3)


def test_a_dlrm_learns_from_criteos_format_with_a_log_to_validate_on():
    for name, rows, seed in (("train", 40_000, 0), ("valid", 8000, 1)):
        save(name, run("sample", "--format=criteo", "--rows", rows, "--seed", seed).stdout)
    done = run("train", "train", "--valid", "valid", "--format=criteo", "--model=dlrm", "--out=model")
    auc = figures("model", "valid")["auc"]
    assert auc > 0.7
    assert f"on the validation rows: AUC {auc:.4f}" in done.stdout


def test_python_scores_rows_from_many_threads(clean):
    rows, _, model, expected = clean
    predictor = Predictor(model)
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    np.testing.assert_allclose(predictor.predict(records), expected, atol=1e-6)
    typed = [{**row, "price": float(row["price"]) if row["price"] else None} for row in records[:200]]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_allclose(list(pool.map(predictor.predict, typed)), expected[:200], atol=1e-6)
    with pytest.raises(ValueError, match="a cell is text, a number or a list"):
        predictor.predict({**records[0], "tags": {"news"}})


def test_help_version_and_bad_options():
    assert run("--version").stdout == f"ramie {ramie.__version__}\n"
    assert "Examples:" in run("train", "--help").stdout
    assert "cpu:0" in run("devices").stdout
    for arguments in ([], ["fit"], ["train"], ["train", "log", "--out", "m", "--model", "forest"]):
        run(*arguments, code=2)


def test_the_tutorial_runs_from_start_to_end():
    page = (ROOT / "docs" / "train.md").read_text().split("\n## Columns")[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], env={**os.environ, "PATH": path}, check=True)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), {})
    towers = figures("towers", "later_ratings.csv")
    assert towers["recall"] > 1.5 * towers["popular_recall"]
    assert Path("best.csv").read_text().startswith("user,rank,item,score\n")
    assert figures("small", "later.csv")["auc"] > 0.74


@pytest.mark.skipif("RAMIE_SHARED" not in os.environ, reason="RAMIE_SHARED does not name the data")
@pytest.mark.parametrize(("name", "label", "least"), [("adult", "income", 0.915), ("movietweetings", "liked", 0.768)])
def test_the_defaults_do_well_on_real_data_and_int8_loses_little(name, label, least):
    data = Path(os.environ["RAMIE_SHARED"]) / "data" / name
    run("train", data / "train.csv", "--label", label, "--out", "model")
    run("quantize", "model", "--out", "small")
    auc = figures("model", data / "test.csv")["auc"]
    assert auc >= least
    assert figures("small", data / "test.csv")["auc"] == pytest.approx(auc, abs=0.001)


def test_a_model_that_is_being_replaced_is_read_whole():
    logs = [save(f"log{i}", sample(300 * (i + 1), seed=i)) for i in range(2)]
    row = {"user": "u0001", "item": "i007", "device": "phone", "price": "3", "tags": "news"}
    expected = set()
    for i, log in enumerate(logs):
        run("train", log, *SMALL, "--out", i)
        run("quantize", i, "--out", "served", "--overwrite")
        expected.add(Predictor("served").predict(row))
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: [run("quantize", i % 2, "--out", "served", "--overwrite") for i in range(20)])
        while not writer.done():
            assert Predictor("served").predict(row) in expected
        writer.result()


@pytest.mark.parametrize("is_quantized", [False, True])
def test_an_exported_model_predicts_as_the_program_does(is_quantized):
    rng = np.random.default_rng(0)
    words = ["7", "true", "Paris", "ab", *("xyzé"[: 1 + n % 4] * (n // 4 + 1) for n in range(0, 99, 7))]
    header = ["label", "a word", "price", "int", "when", "place"]

    def row(i, word):
        when = np.datetime64("2024-01-01T00:00:00") + rng.integers(10**7)
        price = rng.choice(["", "0", "2.5", f"{rng.normal():.3f}"])
        return [
            int(rng.random() < 0.2 + 0.6 * (i % 2)),
            word,
            price,
            "|".join(rng.choice(words[:4], i % 4)),
            when,
            rng.normal(size=3).round(4).tolist(),
        ]

    save("log.csv", [header, *(row(i, words[i % len(words)]) for i in range(2000))])
    run("train", "log.csv", "--label", "label", "--bag", "int", "--out", "model", "--epochs", 3)
    model = "small" if is_quantized else "model"
    run("quantize", "model", "--out", "small")
    rows = [row(i, word) for i, word in enumerate([*words, "7.0", "TRUE", " paris\t", "new", "", "N/A"])]
    run("export", model, "--name", "clicks", "--rows", len(rows), "--text-bytes", 128, "--bag-items", 3)

    def texts(cells):
        return np.array([cell.encode() for cell in cells], "S128").view(np.uint8)

    _, word, price, bag, when, place = zip(*rows, strict=True)
    inputs = {"a_word": texts(word), "int_": [texts([*each.split("|"), "", ""][:3]) for each in bag], "place": place}
    inputs |= {"price": [float(each or "nan") for each in price], "when": np.array(when).astype(np.int64)}
    library = CLibrary(Path("clicks.h").absolute())
    expected = Predictor(model).predict([dict(zip(header, map(str, each), strict=True)) for each in rows])
    np.testing.assert_allclose(library(inputs)["probability"], expected, atol=1e-6)
    with pytest.raises(RuntimeError, match="fills its field"):
        library(inputs | {"a_word": texts(["w" * 128] * len(rows))})
