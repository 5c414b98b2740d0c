"""From a log of events to a model, and from that to predictions and recommendations. docs/train.md is the manual.

A log is a path, a list of paths, or a frame: anything with `__arrow_c_stream__`, as in pandas, Polars and Arrow.
"""

import datetime
import json
import os
import pathlib
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple, Protocol, overload

import numpy as np
import numpy.typing as npt

from ramie import _core
from ramie.io import Path

__all__ = [
    "Inspection",
    "Predictor",
    "Recommender",
    "embeddings",
    "evaluate",
    "export_library",
    "inspect",
    "quantize",
    "train",
]

_OF_READING = {"format", "columns", "has_header", "decimal", "max_bad_rows"}
_LISTS = {"label", "ignore", "number", "category", "bag", "timestamp", "sharding"}


class Frame(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Log = Path | Iterable[Path] | Frame


def _warn(line: str) -> None:
    warnings.warn(line.removeprefix("warning: "), stacklevel=3)


def _logs(log: Any, reading: Mapping[str, Any]) -> dict[str, Any]:
    given = dict(reading)
    if "decimal" in given:
        given["decimal"] = {"point": ".", "comma": ","}.get(given["decimal"], given["decimal"])
    if hasattr(log, "__arrow_c_stream__"):
        return given | {"frame": log}
    return given | {"files": [os.fspath(path) for path in ([log] if isinstance(log, str | os.PathLike) else log)]}


def train(log: Log, *, out: Path, valid: Log | None = None, verbose: bool = False, **options: Any) -> Any:
    """Does what `ramie train` does, and gives the model's `Predictor`, or for two towers its `Recommender`.

    The options are the program's, as in `label="clicked"`, `ignore=["id"]` and `learning_rate=0.1`. Ctrl-C leaves a
    checkpoint, for `resume=True`.
    """
    reading = {name: options.pop(name) for name in _OF_READING & options.keys()}
    given: dict[str, Any] = {"logs": _logs(log, reading), "valid": None if valid is None else _logs(valid, reading)}
    for name, value in (options | {"out": out}).items():
        if value is not None:
            plain = os.fspath(value) if isinstance(value, os.PathLike) else str(value) if name == "positive" else value
            given[name] = [plain] if name in _LISTS and isinstance(plain, str) else plain
    _core.train_on_logs(given, print if verbose else None, _warn)
    return (Recommender if options.get("model") == "two-tower" else Predictor)(out)


def evaluate(folder: Path, log: Log, *, k: int = 20, keep_seen: bool = False, **reading: Any) -> dict[str, Any]:
    """The figures of `ramie eval --json`."""
    return dict(json.loads(_core.evaluate_on_logs(os.fspath(folder), _logs(log, reading), k, keep_seen, _warn)))


class Inspection(NamedTuple):
    text: str
    html: str
    importance: dict[str, float]
    """With a log: by how much the loss rises when each column is shuffled, the greatest first."""


def inspect(folder: Path, log: Log = (), **reading: Any) -> Inspection:
    """Checks a model's files, and describes it."""
    text, html, importance = _core.inspect_model(os.fspath(folder), _logs(log, reading), _warn)
    return Inspection(text, html, dict(importance))


def embeddings(
    folder: Path, log: Log = (), *, column: str = "", **reading: Any
) -> tuple[list[str], npt.NDArray[np.float32]]:
    """A column's ids, by default the items', and a vector for each. Any model but two towers needs a log of the ids."""
    lines = _core.embeddings_as_json(os.fspath(folder), column, _logs(log, reading), _warn)
    ids, vectors = [], []
    for line in lines.split("\n")[:-1]:
        name, *vector = json.loads(line).values()
        ids.append(name)
        vectors.append(np.array(vector, np.float32))
    return ids, np.array(vectors, np.float32) if ids else np.empty((0, 0), np.float32)


def quantize(folder: Path, out: Path, *, bits: int = 8, overwrite: bool = False) -> None:
    """Makes a copy whose tables have 8 bits, or 4."""
    _core.quantize_model(os.fspath(folder), os.fspath(out), bits, overwrite)


def export_library(folder: Path, directory: Path = ".", **options: Any) -> pathlib.Path:
    """Does what `ramie export` does, and gives the header. The options are `LibraryOptions` in <ramie/tabular.h>."""
    return pathlib.Path(_core.export_model(os.fspath(folder), os.fspath(directory), options))


def _as_cell(value: Any, decimal_mark: str = ".") -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return _core.list_cell([_as_cell(item) for item in value])
    if isinstance(value, datetime.timedelta):
        return _as_cell(value.total_seconds(), decimal_mark)
    if isinstance(value, set | bytes | dict):
        raise _core.Error(f"a cell is text, a number or a list, and not {value!r:.80}")
    # A data frame makes floats of a column of integers once one is missing.
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value).replace(".", decimal_mark if isinstance(value, Number) else ".")


class _Model:
    """Its pickle has the whole model, and not the folder's name."""

    _core: Any

    def __getstate__(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            self._core.save(folder)
            return {file.name: file.read_bytes() for file in pathlib.Path(folder).iterdir()}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, contents in files.items():
                pathlib.Path(folder, name).write_bytes(contents)
            self._load(folder)

    def __init__(self, folder: Path) -> None:
        self._load(os.fspath(folder))

    def _load(self, folder: str) -> None:
        raise NotImplementedError


class Predictor(_Model):
    """The model in a folder. It compiles all that it needs as it loads. Any number of threads may use one at once."""

    def _load(self, folder: str) -> None:
        self._core = _core.Predictor(folder)

    @property
    def columns(self) -> list[str]:
        """Those that each row must have, though a cell may be None."""
        return list(self._core.columns)

    @property
    def labels(self) -> list[str]:
        return list(self._core.labels)

    @property
    def positive(self) -> str:
        """The value of the first label whose probability it gives."""
        return str(self._core.positive)

    @overload
    def predict(self, rows: Frame) -> npt.NDArray[np.float32]: ...
    @overload
    def predict(self, rows: Mapping[str, Any]) -> Any: ...
    @overload
    def predict(self, rows: Iterable[Mapping[str, Any]]) -> list[Any]: ...
    def predict(self, rows: Any) -> Any:
        """For a row, a list of rows or a frame. A row gives its cells by the names of their columns.

        A prediction is a probability or a number. With several labels each row gets one for each.
        """
        count = len(self.labels)
        if isinstance(rows, Mapping) or hasattr(rows, "to_frame"):  # A row of a frame of pandas is a Series.
            return self.predict([rows])[0]
        if hasattr(rows, "__arrow_c_stream__"):
            flat = np.frombuffer(self._core.predict_frame(rows, _warn), np.float32)
            return flat if count == 1 else flat.reshape(-1, count)
        mark = self._core.decimal_mark
        each = self._core.predict(
            [{str(name): _as_cell(cell, mark) for name, cell in dict(row).items()} for row in rows]
        )
        return each if count == 1 else [each[i : i + count] for i in range(0, len(each), count)]


class Recommender(_Model):
    """The two-tower model in a folder. Any number of threads may use one at once."""

    def _load(self, folder: str) -> None:
        self._core = _core.Recommender(folder)

    def recommend(self, users: Any, k: int = 20, *, keep_seen: bool = False) -> Any:
        """Pairs of an item and its score, the best first: for a user, or for each of several.

        A user that the model does not know gets the items that are popular of late.
        """
        if isinstance(users, str | Number):
            return self.recommend([users], k, keep_seen=keep_seen)[0]
        if hasattr(users, "columns"):
            raise _core.Error("give the column of the users, and not the whole frame")
        return self._core.recommend(
            [_as_cell(user) for user in (users.to_pylist() if hasattr(users, "to_pylist") else users)], k, keep_seen
        )
