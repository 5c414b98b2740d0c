"""Timing on a noisy machine."""

import statistics
import timeit
from collections.abc import Callable, Sequence
from typing import Any


def times_in_turn(calls: Sequence[Callable[[], Any]], seconds: float = 0.03, turns: int = 7) -> list[float]:
    """The median time of each call, over turns of about so many seconds."""
    counts = [max(1, int(seconds / min(timeit.repeat(call, number=1, repeat=4)))) for call in calls]
    rounds = [[timeit.timeit(call, number=n) / n for call, n in zip(calls, counts, strict=True)] for _ in range(turns)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]
