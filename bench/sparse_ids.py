"""The ids and sizes of the sparse workloads."""

from typing import Any

import numpy as np

BATCH = 2048
CRITEO_KAGGLE_ROWS = [
    1460, 583, 10131227, 2202608, 305, 24, 12517, 633, 3, 93145, 5683, 8351593, 3194,
    27, 14992, 5461306, 10, 5652, 2173, 4, 7046547, 18, 15, 286181, 105, 142572,
]  # fmt: skip


def skewed_ids(rng: np.random.Generator, rows: int, count: int | tuple[int, ...]) -> Any:
    """Ranks drawn log-uniformly (Zipf with exponent 1), scattered over the table."""
    ranks = np.exp(rng.uniform(0, np.log(rows + 1), count)).astype(np.int64) - 1
    return ranks * 2654435761 % rows
