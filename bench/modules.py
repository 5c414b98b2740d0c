"""The first training step of 48 equal lifted blocks, in Ramie and in Flax, and what lifting costs a compiled step."""

import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

DEPTH, WIDTH, HEADS = 48, 64, 4
X = np.random.default_rng(0).normal(size=(8, 32, WIDTH)).astype(np.float32)
LIFTS = ["jit", "remat"]
ROUNDS = 3

traces: list[None] = []


def ramie_training(lift: str) -> tuple[Callable[..., Any], Any]:
    import ramie
    from ramie import nn

    ramie.config.update("cache_dir", "")

    class Block(nn.Module):
        def __init__(self, rng: nn.Rng) -> None:
            self.norms = [nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)]
            self.attention = nn.MultiHeadAttention(WIDTH, HEADS, rng)
            self.mlp = nn.MLP([WIDTH, 4 * WIDTH, WIDTH], rng, activation=nn.gelu)

        def __call__(self, x: Any) -> Any:
            traces.append(None)
            x += self.attention(self.norms[0](x))
            return x + self.mlp(self.norms[1](x))

    rng = nn.Rng(0)
    block = getattr(nn, lift)(Block) if lift in LIFTS else Block
    call = ramie.checkpoint(Block.__call__) if lift == "checkpoint" else block.__call__

    def apply(layers: Any, x: Any) -> Any:
        for layer in layers:
            x = call(layer, x)
        return x

    return training_step(ramie, apply), [block(rng) for _ in range(DEPTH)]


def flax_training(lift: str) -> tuple[Callable[..., Any], Any]:
    jax, nn = map(importlib.import_module, ["jax", "flax.linen"])

    def block(_: Any, x: Any) -> Any:
        traces.append(None)
        x += nn.MultiHeadDotProductAttention(HEADS)(nn.LayerNorm()(x))
        return x + nn.Dense(WIDTH)(nn.gelu(nn.Dense(4 * WIDTH)(nn.LayerNorm()(x))))

    plain = type("Block", (nn.Module,), {"__call__": nn.compact(block)})
    weights = plain().init(jax.random.key(0), X)["params"]
    lifted = getattr(nn, lift)(plain)
    model = nn.Sequential([lifted() for _ in range(DEPTH)])
    return training_step(jax, model.apply), {"params": {f"layers_{i}": weights for i in range(DEPTH)}}


def training_step(fw: Any, apply: Callable[..., Any]) -> Any:
    def step(params: Any, x: Any) -> Any:
        grads = fw.grad(lambda p: (apply(p, x) ** 2).mean())(params)
        return fw.tree.map(lambda p, g: p - 1e-6 * g, params, grads)

    compiled = fw.jit(step)
    return lambda params: fw.block_until_ready(compiled(params, X))


def seconds(step: Callable[..., Any], params: Any) -> float:
    start = time.perf_counter()
    step(params)
    return time.perf_counter() - start


def first_step(framework: str, lift: str) -> tuple[float, int]:
    """In a process of its own."""
    time_taken, count = subprocess.check_output([sys.executable, __file__, framework, lift], text=True).split()
    return float(time_taken), int(count)


def main() -> None:
    print(
        "\n| | traces: Ramie | Flax | first step, s: Ramie | Flax | Flax / Ramie | a step / the same unlifted |\n"
        + "| --- " * 7
        + "|"
    )
    for lift, unlifted in zip(LIFTS, ["plain", "checkpoint"], strict=True):
        runs = [[first_step(framework, lift) for framework in ("ramie", "flax")] for _ in range(ROUNDS)]
        (ours, our_traces), (theirs, their_traces) = (statistics.median_low(each) for each in zip(*runs, strict=True))
        both = [ramie_training(lift), ramie_training(unlifted)]
        ratio = statistics.median(seconds(*both[0]) / seconds(*both[1]) for _ in range(41))
        print(
            f"| nn.{lift} | {our_traces} | {their_traces} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}",
            f"| {ratio:.3f} |",
            flush=True,
        )


if __name__ == "__main__" and len(sys.argv) == 3:
    training = (ramie_training if sys.argv[1] == "ramie" else flax_training)(sys.argv[2])
    traces.clear()
    print(seconds(*training), len(traces))
elif __name__ == "__main__":
    main()
