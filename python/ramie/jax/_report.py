"""The account of who compiled what."""

from collections import Counter, deque
from dataclasses import dataclass


@dataclass
class Record:
    """One computation that JAX asked for."""

    name: str
    compiler: str
    """ "ramie" or "xla"."""
    seconds: float
    """That Ramie took to compile it, or to give up."""
    reason: str = ""
    """Why XLA has it."""
    difference: float | None = None
    """From `check`: the largest between the two results, as a share of the largest value of its array."""
    call_seconds: tuple[float, float] | None = None
    """From `check`: a call on Ramie, and on XLA."""

    def __str__(self) -> str:
        remark = self.reason
        if self.call_seconds:
            ours, theirs = (1e6 * each for each in self.call_seconds)
            remark = f"differs by {self.difference:.1e}; a call takes {ours:,.0f} us, and {theirs:,.0f} on XLA"
        return f"{self.name:40.40} {self.compiler:5} {1e3 * self.seconds:8.1f} ms  {remark}".rstrip()


@dataclass(frozen=True)
class Report:
    """It prints as a table."""

    records: tuple[Record, ...]
    """The last thousand of each compiler's."""
    compiled: int
    fell_back: int

    def __str__(self) -> str:
        total = f"Ramie compiled {self.compiled} computations, and left {self.fell_back} to XLA."
        return "\n".join([*map(str, self.records), total])


_records: dict[str, deque[Record]] = {"ramie": deque(maxlen=1000), "xla": deque(maxlen=1000)}
_counts: Counter[str] = Counter()


def note(record: Record) -> None:
    _records[record.compiler].append(record)
    _counts[record.compiler] += 1


def forget() -> None:
    _counts.clear()
    for each in _records.values():
        each.clear()


def report() -> Report:
    """The computations since `enable`, with those that fell back last."""
    return Report((*_records["ramie"], *_records["xla"]), _counts["ramie"], _counts["xla"])
