"""Predictions from a model that `ramie train` has made."""

import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any, overload

import numpy as np

from ramie import _core
from ramie.io import Path

__all__ = ["Predictor"]


def _as_cell(value: Any, decimal_mark: str) -> str:
    if isinstance(value, list | tuple | set | bytes | dict | np.ndarray):
        raise _core.Error(f"a cell is text or a number, as it would stand in the file, and not {value!r:.80}")
    # A data frame makes floats of a column of integers once one is missing.
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value).replace(".", decimal_mark if isinstance(value, Number) else ".")


class Predictor:
    """The model in a folder. Any number of threads may use one at once."""

    def __init__(self, folder: Path) -> None:
        self._core = _core.Predictor(os.fspath(folder))

    @property
    def columns(self) -> list[str]:
        """Those that each row must have, though a cell may be None."""
        return self._core.columns

    @property
    def positive(self) -> str:
        """The value of the label whose probability it gives."""
        return self._core.positive

    @overload
    def predict(self, rows: Mapping[str, Any]) -> float: ...
    @overload
    def predict(self, rows: Iterable[Mapping[str, Any]]) -> list[float]: ...
    def predict(self, rows: Any) -> Any:
        """The probability for a row, or for each of several. A row gives its cells by the names of their columns."""
        if isinstance(rows, Mapping):
            return self.predict([rows])[0]
        mark = self._core.decimal_mark
        return self._core.predict(
            [{str(name): _as_cell(cell, mark) for name, cell in dict(row).items()} for row in rows]
        )
