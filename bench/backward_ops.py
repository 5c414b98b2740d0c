"""Backward ops into buffers, beside PyTorch computing the same gradients from the same inputs into its own."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import ramie
from ramie import backward

SHAPE = (4096, 1024)
ROUNDS = 9
CALLS = 10


def torch_ops(g: Any, a: Any, b: Any, weight: Any, bias: Any) -> dict[str, Callable[[], tuple[Any, ...]]]:
    aten = torch.ops.aten
    da, db = torch.empty_like(a), torch.empty_like(b)

    def layer_norm() -> tuple[Any, ...]:
        # The forms with `out` only copy what these return, so these are the quicker.
        _, mean, scale = aten.native_layer_norm(a, SHAPE[-1:], None, None, 1e-5)
        return tuple(aten.native_layer_norm_backward(g, a, SHAPE[-1:], mean, scale, weight, bias, [True] * 3))

    return {
        "gelu": lambda: (aten.gelu_backward.grad_input(g, a, grad_input=da),),
        "tanh": lambda: (aten.tanh_backward.grad_input(g, torch.tanh(a, out=da), grad_input=da),),
        "mul": lambda: (torch.mul(g, b, out=da), torch.mul(g, a, out=db)),
        "rsub": lambda: (torch.neg(g, out=da), db.copy_(g)),
        "layer_norm": layer_norm,
    }


def ramie_ops(g: Any, a: Any, b: Any, weight: Any, bias: Any) -> dict[str, Callable[[], tuple[Any, ...]]]:
    da, db, dweight, dbias = (ramie.Buffer(x.shape, x.dtype) for x in (a, b, weight, bias))
    return {
        "gelu": lambda: backward.gelu_bw(g, a, out=[da]),
        "tanh": lambda: backward.tanh_bw(g, a, out=[da]),
        "mul": lambda: backward.mul_bw(g, a, b, out=[da, db]),
        "rsub": lambda: backward.rsub_bw(g, a, b, out=[da, db]),
        "layer_norm": lambda: backward.layer_norm_bw(g, a, weight, bias, out=[da, dweight, dbias]),
    }


def milliseconds(op: Callable[[], tuple[Any, ...]]) -> float:
    time.sleep(0.05)  # Lets the other's threads stop spinning.
    start = time.perf_counter()
    for _ in range(CALLS):
        ramie.block_until_ready(op())
    return (time.perf_counter() - start) / CALLS * 1e3


def main() -> None:
    rng = np.random.default_rng(0)
    data = [rng.standard_normal(shape, np.float32) for shape in (SHAPE, SHAPE, SHAPE, SHAPE[-1], SHAPE[-1])]
    ours, theirs = ramie_ops(*map(ramie.numpy.asarray, data)), torch_ops(*map(torch.tensor, data))
    print("| op | Ramie, ms | PyTorch, ms | ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for name in ours:
        for got, want in zip(ours[name](), theirs[name](), strict=True):
            np.testing.assert_allclose(np.asarray(got), want, rtol=1e-4, atol=1e-3 if got.ndim == 1 else 1e-5)
        times = [(milliseconds(ours[name]), milliseconds(theirs[name])) for _ in range(ROUNDS)]
        own, peer = map(statistics.median, zip(*times, strict=True))
        ratios.append(peer / own)
        print(f"| {name} | {own:.2f} | {peer:.2f} | {ratios[-1]:.2f} |")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
