"""Times exported training steps, called from C on one thread, against `jit` on one thread. Then the cart-pole's."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import run_dense
import workloads

import ramie

CALLER = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "step.h"
int main(void) {
  size_t sizes[] = {SIZES}, count = sizeof sizes / sizeof *sizes;
  void *in[999], *out[999], *workspace = malloc(STEP_WORKSPACE_BYTES);
  for (size_t i = 0; i < count; ++i) fread(out[i] = in[i] = aligned_alloc(64, sizes[i]), 1, sizes[i], stdin);
  out[STATE] = malloc(4);
  for (clock_t end = clock() + CLOCKS_PER_SEC, start; (start = clock()) < end;) {
    for (int i = 0; i < 3; ++i) step((void*)in, (void*)out, workspace);
    printf("%f\\n", (clock() - start) * 1e6 / 3 / CLOCKS_PER_SEC);
  }
}
"""


def from_c(name: str, folder: Path) -> float:
    step, state, batch = workloads.ALL[name](ramie)
    ramie.export(step, state, batch, name="step", directory=folder, target="native")
    leaves = [np.asarray(x).tobytes() for x in ramie.tree.leaves((state, batch))]
    source = CALLER.replace("SIZES", ", ".join(str(len(x)) for x in leaves))
    (folder / "main.c").write_text(source.replace("STATE", str(len(ramie.tree.leaves(state)))))
    subprocess.run(["cc", "-w", "main.c", "libstep.a", "-lm"], cwd=folder, check=True)
    times = subprocess.run(folder / "a.out", input=b"".join(leaves), capture_output=True, check=True).stdout.split()
    return statistics.median(map(float, times))


def cart_pole(examples: Path, folder: Path) -> None:
    subprocess.run([examples / "cart_pole_export", "native"], cwd=folder, check=True)
    source = Path(__file__).parents[1] / "examples" / "cart_pole" / "train.c"
    subprocess.run(["cc", "-I.", "-s", source, "libcontroller.a", "-lm"], cwd=folder, check=True)
    firsts, wholes, jitted = [], [], []
    for _ in range(9):
        start = time.perf_counter()
        with subprocess.Popen(["stdbuf", "-oL", folder / "a.out"], stdout=subprocess.PIPE) as child:
            marks = [time.perf_counter() for _ in child.stdout or ()]
        firsts.append(marks[0] - start)
        wholes.append((marks[-1] - marks[1]) / 500)
        with subprocess.Popen(["stdbuf", "-oL", examples / "cart_pole"], stdout=subprocess.PIPE) as child:
            marks = [time.perf_counter() for line in child.stdout or () if re.match(b"step", line)]
        jitted.append((marks[-1] - marks[0]) / 500)
    first, ours, usual = map(statistics.median, (firsts, wholes, jitted))
    library, program = ((folder / name).stat().st_size / 1e3 for name in ("libcontroller.a", "a.out"))
    print(f"| cart_pole | {library:.0f} | {1e6 * ours:,.0f} | {1e6 * usual:,.0f} | {ours / usual:.2f} |")
    print(f"\nIts program has {program:.0f} KB, and its first result comes after {1e3 * first:.1f} ms.")


def main() -> None:
    ramie.config.update("threads", 1)
    print("| step | library, KB | from C, us | jit, us | C / jit |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("transformer", "cnn"):
            turns = [
                (from_c(name, Path(folder)), run_dense.measure(ramie, workloads.ALL[name], seconds=1)["step_us"])
                for _ in range(3)
            ]
            ours, usual = map(statistics.median, zip(*turns, strict=True))
            size = Path(folder, "libstep.a").stat().st_size / 1e3
            print(f"| {name} | {size:.0f} | {ours:,.0f} | {usual:,.0f} | {ours / usual:.2f} |")
        cart_pole(Path(sys.argv[1]).resolve(), Path(folder))


if __name__ == "__main__":
    main()
