"""What a call and an import cost from Python, beside JAX in the same run."""

import importlib
import subprocess
import sys
import timeit
from collections.abc import Callable

FRAMEWORKS = ("ramie", "jax")
ROUNDS = 7


def tasks(name: str) -> dict[str, tuple[Callable[[], object], int]]:
    """What to time, and how many calls make one measurement."""
    x = importlib.import_module(f"{name}.numpy").ones(8)
    increment = importlib.import_module(name).jit(lambda a: a + 1)
    return {
        "jitted x + 1": (lambda: increment(x), 20_000),
        "eager add": (lambda: x + x, 20_000),
        "import": (lambda: subprocess.run([sys.executable, "-c", f"import {name}"], check=True), 1),
    }


def main() -> None:
    each = {name: tasks(name) for name in FRAMEWORKS}
    print(f"{'microseconds':14}{'ramie':>12}{'jax':>12}{'ratio':>8}")
    for task in each["ramie"]:
        times: dict[str, list[float]] = {name: [] for name in FRAMEWORKS}
        for _ in range(ROUNDS):
            for name in FRAMEWORKS:
                call, count = each[name][task]
                times[name].append(timeit.timeit(call, number=count) / count * 1e6)
        ours, theirs = (sorted(times[name])[ROUNDS // 2] for name in FRAMEWORKS)
        print(f"{task:14}{ours:12.2f}{theirs:12.2f}{ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
