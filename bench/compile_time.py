"""How the first call of a training step grows with the number of unrolled layers, in Ramie and in JAX."""

import importlib
import time
from typing import Any

import numpy as np

DEPTHS = [4, 40, 400]
BATCH = 64


def first_call_ms(fw: Any, widths: list[int]) -> float:
    xp = importlib.import_module(fw.__name__ + ".numpy")

    def loss(layers: Any, x: Any) -> Any:
        for up, down in layers:
            x = x + fw.nn.gelu(x @ up) @ down
        return xp.mean(x * x)

    def step(layers: Any, x: Any) -> Any:
        return fw.tree.map(lambda p, g: p - 0.1 * g, layers, fw.grad(loss)(layers, x))

    layers = [(np.zeros((32, width), np.float32), np.zeros((width, 32), np.float32)) for width in widths]
    arguments = fw.tree.map(xp.array, (layers, np.ones((BATCH, 32), np.float32)))
    start = time.perf_counter()
    fw.block_until_ready(fw.jit(step)(*arguments))
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    ramie, jax = map(importlib.import_module, ["ramie", "jax"])
    ramie.config.update("cache_dir", "")
    for fw in (ramie, jax):
        first_call_ms(fw, [1])  # Starting the compiler is paid once.
    print(
        "\n| layers | equal ones: ramie ms | jax ms | each of its own width: ramie ms | jax ms |\n" + "| --- " * 5 + "|"
    )
    for depth in DEPTHS:
        models = [[48] * depth, list(range(49 + depth, 49 + 2 * depth))]
        times = [first_call_ms(fw, widths) for widths in models for fw in (ramie, jax)]
        print(f"| {depth} | {' | '.join(f'{ms:,.0f}' for ms in times)} |", flush=True)


if __name__ == "__main__":
    main()
