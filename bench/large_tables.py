"""A stream of 100 million distinct ids through an id map, and a table of twice this machine's memory on its disk.

python large_tables.py FOLDER_FOR_THE_TABLE
"""

import os
import shutil
import sys
import time
from typing import Any

import numpy as np
from sparse_ids import BATCH, skewed_ids
from sparse_steps import resident_bytes

import ramie
from ramie import embedding

FUSED = embedding.RowWiseAdagrad(0.01)


@ramie.jit(donate_argnums=0)
def step(bags: Any, ids: Any) -> Any:
    return bags.apply_gradients(ramie.grad(lambda own: ((own(ids) - 1) ** 2).sum())(bags))


def batch_of(ids: Any) -> embedding.KeyedJagged:
    return embedding.KeyedJagged(["t"], ids, lengths=np.full(BATCH, len(ids) // BATCH))


def without_bound() -> None:
    """Each step has 102,400 ids that never come again, and 20,480 of 100,000 that do."""
    random, fresh, frequent = np.random.default_rng(0), 50 * BATCH, -1 - np.arange(100_000)
    table = embedding.Table("t", 1 << 20, 16, optimizer=FUSED, id_map=embedding.IdMap())
    bags, resident, start = embedding.EmbeddingBagCollection([table], 0), [], time.perf_counter()
    for i, first in enumerate(range(0, 100_000_000, fresh)):
        bags = step(bags, batch_of(np.concatenate([first + np.arange(fresh), random.choice(frequent, 10 * BATCH)])))
        if i == 100:
            rows = np.asarray(bags.rows_of("t", frequent))
        resident.append(resident_bytes() / 1e6)
    kept = np.mean((np.asarray(bags.rows_of("t", frequent)) == rows) & (rows >= 0))
    print(
        f"\n100 million ids took {time.perf_counter() - start:.0f} s. Resident: {resident[110]:.0f} MB early on,",
        end=" ",
    )
    print(f"and {resident[-1]:.0f} at the end. Frequent ids that had a row early on, and kept it: {kept:.2%}.")


def on_disk(folder: str) -> None:
    width, size = 64, 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if shutil.disk_usage(folder).free < 1.2 * size:
        return print(f"\nThe table on disk is skipped: {folder} lacks room for {size / 1e9:.0f} GB.")
    random, rows, start = np.random.default_rng(0), size // (4 * width), time.perf_counter()
    bags = embedding.EmbeddingBagCollection([embedding.Table("t", rows, width, optimizer=FUSED)], 0, on_disk=folder)
    times = [time.perf_counter()]
    while times[-1] < times[0] + 30:
        bags = ramie.block_until_ready(step(bags, batch_of(skewed_ids(random, rows, 20 * BATCH))))
        times.append(time.perf_counter())
    print(f"\nA table of {size / 1e9:.0f} GB was made in {times[0] - start:.0f} s.", end=" ")
    print(f"A step of {20 * BATCH} skewed ids takes {1e3 * np.median(np.diff(times)):.0f} ms.")


if __name__ == "__main__":
    without_bound()
    on_disk(sys.argv[1])
