"""Other labels than two classes, histories, two towers, and what is told of a model."""

import csv
import io
import json
import os
import pickle
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ramie
from c_library import CLibrary
from program import (
    ON_TWO_PROCESSES,
    SMALL,
    figures,
    predictions,
    run,
    sample,
    save,
)
from ramie import tabular

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

WHO = ["--user=user", "--item=item"]
TOWERS = [*WHO, "--model=two-tower"]


def table_of(*command):
    return pd.read_csv(io.StringIO(run(*command).stdout))


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name


def ratings(seed, rows=6000):
    """A rating is 1 to 5 by its kind, give or take 1. Only rows that were clicked have a watch time."""
    random = np.random.default_rng(seed)
    kind = random.integers(0, 5, rows)
    clicked = random.random(rows) < (kind + 1) / 6
    watched = np.where(clicked, 1000 * (5 - kind) + random.normal(0, 100, rows), np.nan)
    frame = pd.DataFrame({"kind": [f"k{each}" for each in kind], "rating": kind + random.integers(0, 3, rows)})
    return saved(frame.assign(clicked=clicked, watched=watched), f"ratings{seed}")


KINDS = [["kind"], *([f"k{i}"] for i in range(5))]


def test_a_label_may_be_a_number():
    run("train", ratings(0), "--label=rating", "--ignore=clicked,watched", "--out=model")
    np.testing.assert_allclose(
        table_of("predict", "model", save("kinds", KINDS)).prediction, np.arange(5) + 1, atol=0.1
    )
    errors = table_of("predict", "model", ratings(1)).prediction - (truth := pd.read_csv("ratings1").rating)
    expected = {
        "rows": 6000,
        "rmse": (errors**2).mean() ** 0.5,
        "mae": errors.abs().mean(),
        "r2": 1 - (errors**2).mean() / truth.var(ddof=0),
    }
    assert figures("model", "ratings1") == pytest.approx(expected, abs=1e-5)


def test_three_values_are_a_number_only_if_the_user_says_so():
    log = save("log", [["x", "y"], *([i % 3, i % 3] for i in range(300))])
    assert "name it with --number" in run("train", log, "--label=y", "--out=model", code=3).stderr
    assert 'predicts the number "y"' in run("train", log, "--label=y", "--number=y", "--out=model").stdout


def test_labels_of_all_kinds_are_learnt_at_once_and_exported():
    run("train", ratings(0), "--label", "clicked,rating >= 4", "--label=watched", "--out=model")
    found, kind = table_of("predict", "model", save("kinds", KINDS)), np.arange(5)
    np.testing.assert_allclose(found["clicked"], (kind + 1) / 6, atol=0.05)
    np.testing.assert_allclose(found["rating>=4"], [0, 0, 1 / 3, 2 / 3, 1], atol=0.05)
    np.testing.assert_allclose(found["watched"], 1000 * (5 - kind), atol=50)
    assert figures("model", ratings(1))["labels"]["watched"]["rmse"] == pytest.approx(100, abs=10)
    predictor = tabular.Predictor("model")
    assert predictor.labels == list(found)
    np.testing.assert_allclose(predictor.predict(pd.read_csv("kinds")), found, rtol=1e-5)
    np.testing.assert_allclose(predictor.predict({"kind": "k2"}), found.loc[2], rtol=1e-5)
    run("train", "ratings0", "--init-from=model", "--label=watched,clicked,rating>=4", "--epochs=1", "--out=next")
    assert tabular.Predictor("next").labels == predictor.labels
    run("export", "model", "--text-bytes=8")
    exported = CLibrary(Path("model.h").absolute())({"kind": np.array([b"k2"], "S8").view(np.uint8)})
    assert exported["watched"] == pytest.approx(found.watched[2], rel=1e-5)


def test_attention_finds_the_item_in_a_listed_history():
    random = np.random.default_rng(0)
    lists = random.integers(0, 200, (12_000, 6))
    item = np.where(random.random(len(lists)) < 0.5, lists[:, 2], random.integers(0, 200, len(lists)))
    y = random.random(len(lists)) < 0.1 + 0.8 * (lists == item[:, None]).any(1)
    frame = pd.DataFrame({"past": [" ".join(map(str, each)) for each in lists], "item": item, "y": y})
    run(
        "train",
        saved(frame[:10_000], "log"),
        "--label=y",
        "--item=item",
        "--history-from=past",
        "--history=8",
        "--out=model",
    )
    assert figures("model", saved(frame[10_000:], "test"))["auc"] > 0.87
    rows = [{"past": past, "item": own} for past, own in zip(lists[10_000:], item[10_000:], strict=True)]
    np.testing.assert_allclose(tabular.Predictor("model").predict(rows), predictions("model", "test"), atol=1e-6)
    in_brackets = saved(frame[10_000:].assign(past=[str(each.tolist()) for each in lists[10_000:]]), "other")
    assert 'values in the column "past"' in run("eval", "model", in_brackets).stderr


def visits(rows=12_000, is_fair=False):
    """Users come and go, and each likes a share of everything."""
    random = np.random.default_rng(0)
    user = np.arange(rows) // 20 + random.integers(0, 30, rows)
    liked = random.random(rows) < (0.5 if is_fair else random.random(rows)[user])
    return pd.DataFrame({"at": np.arange(rows), "user": user, "item": random.integers(0, 50, rows), "liked": liked})


def test_a_history_is_built_from_earlier_rows_in_whatever_order_they_stand():
    frame, options = visits(), ["--label=liked", "--time=at", *WHO]
    log, test = saved(frame[:9000].sample(frac=1, random_state=0), "log"), saved(frame[9000:], "test")
    run("train", log, *options, "--out=plain")
    run("train", log, *options, "--history=16", "--out=model")
    assert figures("plain", test)["auc"] < 0.6 < 0.72 < figures("model", test)["auc"]
    expected = predictions("model", test)
    np.testing.assert_allclose(predictions("model", saved(frame[9000:][::-1], "backwards"))[::-1], expected, atol=1e-6)
    # No row sees its own label, or a later one.
    flipped = saved(frame[9000:].assign(liked=lambda own: own.liked ^ (own["at"] >= 10_000)), "flipped")
    np.testing.assert_array_equal(predictions("model", flipped)[:1001], expected[:1001])
    blind = predictions("model", saved(frame[9000:].drop(columns="liked"), "blind"))
    assert blind[0] == pytest.approx(expected[0], abs=1e-6)
    np.testing.assert_allclose(tabular.Predictor("model").predict(frame[9000:]), blind, atol=1e-6)
    run("train", test, "--init-from=model", "--out=next")
    assert "the last 16" in run("inspect", "next").stdout


@pytest.mark.parametrize("ties", [1, 400])
def test_a_history_tells_nothing_of_a_label_that_cannot_be_predicted(ties):
    frame = visits(is_fair=True).assign(at=lambda own: own["at"] // ties)
    done = run("train", saved(frame, "log"), "--label=liked", "--time=at", *WHO, "--history=8", "--out=model")
    assert "no better than a constant" in done.stderr


def test_a_stored_history_meets_times_in_any_unit():
    frame = visits().assign(at=lambda own: own["at"] + 1_700_000_000)
    run(
        "train",
        saved(frame[:9000].assign(at=lambda own: 1000 * own["at"]), "log"),
        "--label=liked",
        "--time=at",
        *WHO,
        "--history=4",
        "--out=model",
    )
    later = frame[9000:].assign(at=lambda own: pd.to_datetime(own["at"], unit="s"))
    expected = predictions("model", saved(later.drop(columns="at"), "in_order"))
    np.testing.assert_array_equal(predictions("model", saved(later, "later")), expected)
    assert "from before the end of training" in run("eval", "model", "log").stderr


def test_two_towers_learn_from_repeats_and_not_from_rows_without_weight():
    random = np.random.default_rng(0)
    user, is_ignored = random.integers(0, 100, 6000), random.random(6000) < 0.3
    item = np.where(is_ignored, -1, 3 * user + random.integers(0, 3, 6000))
    frame = pd.DataFrame({"user": user, "item": item, "w": 1 - is_ignored})
    assert "with --keep-seen" in run("train", saved(frame, "log"), *TOWERS, "--weight=w", "--out=model").stdout
    best = table_of("recommend", "model", "-k3", "--keep-seen")
    assert (best.item // 3 == best.user).mean() > 0.95
    assert "-1" not in dict(tabular.Recommender("model").recommend("nobody", 300))


def tastes(rows=14_000):
    """Users and items are of ten kinds, and users mostly take their own."""
    random = np.random.default_rng(0)
    user = random.integers(0, 600, rows)
    item = (
        10 * random.integers(0, 40, rows) + np.where(random.random(rows) < 0.9, user, random.integers(0, 10, rows)) % 10
    )
    return pd.DataFrame(
        {
            "user": [f"u{i}" for i in user],
            "item": [f"i{i}" for i in item],
            "shelf": item % 7,
            "noise": random.random(rows),
        }
    )


@pytest.fixture(scope="module")
def towers(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("towers"), tastes()
    done = run("train", saved(frame[:12_000], folder / "log"), *TOWERS, "--epochs=3", "--out", folder / "model")
    assert '"noise" is of neither the user nor the item' in done.stderr
    return folder / "model", frame[:12_000], frame[12_000:]


def test_two_towers_recommend_what_a_user_has_not_seen_and_eval_measures_just_that(towers):
    model, past, later = towers
    best = table_of("recommend", model, saved(later, "later"), "-k", 10)
    assert list(best.user.unique()) == list(later.user.unique())
    assert (best.user.str[-1] == best.item.str[-1]).mean() > 0.95
    assert best.merge(past).empty
    assert not table_of("recommend", model, "--keep-seen").merge(past).empty
    wishes = (
        later.merge(past[["user", "item"]], how="left", indicator=True)
        .query("_merge != 'both'")
        .groupby("user")
        .item.agg(set)
    )
    hits = np.array([best[best.user == user].item.isin(own) for user, own in wishes.items()])
    gains, counts = 1 / np.log2(np.arange(10) + 2), wishes.map(len).to_numpy()
    found = json.loads(run("eval", model, "later", "-k", 10, "--json").stdout)
    assert found["recall"] == pytest.approx(np.mean(hits.sum(1) / counts))
    assert found["ndcg"] == pytest.approx(np.mean(hits @ gains / gains.cumsum()[np.minimum(counts, 10) - 1]))
    assert found["recall"] > 5 * found["popular_recall"]


def test_the_vectors_give_the_scores(towers):
    items, users = (table_of("embeddings", towers[0], "--column", name).set_index(name) for name in ("item", "user"))
    expected = (items @ users.loc["u5"]).nlargest(3)
    recommender = pickle.loads(pickle.dumps(tabular.Recommender(towers[0])))
    assert dict(recommender.recommend("u5", 3, keep_seen=True)) == pytest.approx(expected.to_dict(), abs=1e-4)
    assert [len(each) for each in recommender.recommend(["nobody", "u5"], 1000)] == [
        400,
        400 - towers[1].query("user == 'u5'").item.nunique(),
    ]


@pytest.mark.parametrize(
    ("launcher", "options"), [((), ["--devices=3", "--sharding=row_wise"]), (ON_TWO_PROCESSES, [])]
)
def test_devices_and_processes_train_the_same_towers(towers, launcher, options):
    run("train", towers[0].parent / "log", *TOWERS, "--epochs=3", "--out=model", *options, launcher=launcher)
    own, expected = (table_of("embeddings", each).set_index("item") for each in ("model", towers[0]))
    np.testing.assert_allclose(own, expected, atol=1e-3)


def test_each_kind_of_model_refuses_the_others_commands(towers, clean):
    assert "use it to recommend" in run("predict", towers[0], clean[1], code=2).stderr
    assert "--model two-tower" in run("recommend", clean[2], code=2).stderr
    assert "needs --user and --item" in run("train", clean[1], "--model=two-tower", "--out=m", code=2).stderr
    assert "give the label a threshold" in run("train", clean[1], *TOWERS, "--label=time", "--out=m", code=2).stderr


def test_another_model_gives_vectors_for_the_ids_of_a_log(clean):
    rows, log, model, _ = clean
    assert "give a log" in run("embeddings", model, "--column=tags", code=2).stderr
    found = table_of("embeddings", model, log, "--column=tags")
    assert set(found.tags) == {tag for row in rows[1:] for tag in row[5].split("|") if tag}
    assert found.drop(columns="tags").drop_duplicates().shape == (8, 16)


def test_python_does_what_the_other_commands_do(towers, clean):
    _, log, model, expected = clean
    ids, vectors = tabular.embeddings(towers[0])
    written = table_of("embeddings", towers[0]).set_index("item")
    assert ids == list(written.index)
    np.testing.assert_array_equal(vectors, written.astype(np.float32))
    found = tabular.inspect(model, log)
    assert found.text == run("inspect", model, log).stdout
    assert found.importance.keys() == set(tabular.Predictor(model).columns)
    tabular.quantize(model, "small")
    np.testing.assert_allclose(predictions("small", log), expected, atol=0.01)
    assert "clicks" in tabular.export_library(model, "library", name="clicks").read_text()
    with pytest.raises(TypeError, match="no option 'row'"):
        tabular.export_library(model, "library", row=2)


def test_kept_columns_stay_text(clean):
    rows, _, model, expected = clean
    ids = ["007", '=HYPERLINK("x")', "-5", "-2+3", "a,\nb", "@sum", ""]
    log = save("log", [[name, *row] for name, row in zip(["=id", *ids], rows, strict=False)])
    written = list(csv.reader(io.StringIO(run("predict", model, log, "--keep", "=id,user").stdout)))
    assert [row[0] for row in written] == ["'=id", "007", "'" + ids[1], "-5", "'-2+3", "a,\nb", "'@sum", ""]
    assert [row[1] for row in written] == [row[1] for row in rows[:8]]
    np.testing.assert_allclose([float(row[2]) for row in written[1:]], expected[:7], atol=1e-6)
    assert [
        json.loads(line)["=id"] for line in run("predict", model, log, "--keep", "=id", "--json").stdout.splitlines()
    ] == ids


def test_inspect_ranks_the_columns_and_writes_a_report_in_which_names_stay_text():
    random = np.random.default_rng(0)
    x = random.integers(0, 2, (4000, 3))
    frame = pd.DataFrame(x, columns=["none", "<b>much</b>", "some"]).assign(
        y=random.logistic(size=4000) < x @ [0, 3, 1] - 2
    )
    run("train", saved(frame, "log"), "--label=y", "--out=model")
    rises = re.findall(r'^ +(-?[\d.]+)  "(.*)"$', run("inspect", "model", "log", "--report=page.html").stdout, re.M)
    assert [name for _, name in rises] == ["<b>much</b>", "some", "none"]
    assert float(rises[2][0]) == pytest.approx(0, abs=0.003)
    page = Path("page.html").read_text()
    assert re.findall("<figcaption>(.*?)<", page) == ["Learning curve", "ROC", "Calibration"]
    assert "<b>" not in page
    assert "<td>&lt;b&gt;much" in page


@pytest.mark.parametrize("kind", ["dcn", "dlrm"])
def test_a_model_goes_on_with_a_column_added_or_dropped(clean, kind):
    log = clean[1]
    frame, test = pd.read_csv(log), pd.read_csv(save("test", sample(3000, seed=1)))
    run("train", log, *SMALL, "--model", kind, "--out=first")

    def with_more(own):
        return own.assign(hint=np.where(own.clicked == "yes", 2.5, 0) + np.random.default_rng(0).normal(size=len(own)))

    more, more_test = saved(with_more(frame), "more"), saved(with_more(test), "test")
    # At first it is the model that it was.
    done = run("train", more, "--init-from=first", "--learning-rate=1e-9", "--epochs=1", "--out=still")
    assert 'gains the column "hint"' in done.stderr
    assert 'has no column "time"' in done.stderr
    np.testing.assert_allclose(predictions("still", more), predictions("first", more), atol=1e-6)
    done = run(
        "train", saved(with_more(frame).drop(columns=["device", "price"]), "other"), "--init-from=first", "--out=next"
    )
    assert 'loses the column "price"' in done.stderr
    assert tabular.Predictor("next").columns == ["user", "item", "tags", "hint"]
    assert figures("next", more_test)["auc"] > 0.95


def test_a_predictor_is_pickled_whole_and_compiles_nothing_once_loaded(clean):
    _, log, model, expected = clean
    pickled = pickle.dumps(tabular.Predictor(shutil.copytree(model, "copy")))
    shutil.rmtree("copy")
    predictor, frame = pickle.loads(pickled), pd.read_csv(log)
    ramie.config.update("dump", "compiled")
    try:
        for rows in 0, 1, 2, 9, 65, 513, 1500:
            np.testing.assert_allclose(predictor.predict(frame[:rows]), expected[:rows], atol=1e-6)
        predictor.predict(frame.assign(tags="|".join(["news"] * 300)))
    finally:
        ramie.config.update("dump", "")
    assert not Path("compiled").exists()


def test_ctrl_c_in_python_leaves_a_checkpoint(clean, monkeypatch):
    _, log, _, expected = clean
    options = {"label": "clicked", "ignore": "time", "epochs": 2, "batch": 64, "out": "model"}
    monkeypatch.setattr("builtins.print", lambda line: "epoch  1.00" in line and signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        tabular.train(log, verbose=True, **options)
    assert Path("model/ramie-checkpoint/manifest.json").exists()
    tabular.train(log, resume=True, **options)
    np.testing.assert_array_equal(predictions("model", log), expected)


def test_tables_on_disk_change_nothing_and_four_bits_little(clean):
    _, log, _, expected = clean
    run("train", log, *SMALL, "--tables-on-disk=.", "--out=model")
    np.testing.assert_array_equal(predictions("model", log), expected)
    run("quantize", "model", "--bits=4", "--out=small")
    assert "of 16 int4" in run("inspect", "small").stdout
    np.testing.assert_allclose(predictions("small", log), expected, atol=2e-3)


@pytest.mark.skipif("RAMIE_SHARED" not in os.environ, reason="RAMIE_SHARED does not name the data")
def test_on_real_ratings_a_history_helps_and_two_towers_beat_popularity():
    data = Path(os.environ["RAMIE_SHARED"]) / "data" / "movietweetings"
    train = ["train", data / "train.csv", "--label=liked", "--user=user", "--item=movie"]
    run(*train, "--history=32", "--out=ranker")
    run(*train, "--out=plain")
    assert figures("ranker", data / "test.csv")["auc"] > figures("plain", data / "test.csv")["auc"]
    run(*train, "--model=two-tower", "--out=towers")
    found = figures("towers", data / "test.csv")
    assert found["recall"] > 1.1 * found["popular_recall"]
