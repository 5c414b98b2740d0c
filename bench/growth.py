"""Programs whose cost could grow faster than they do, at a size and at ten times that, in Ramie and in JAX."""

import importlib
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[..., Any]
TIMEOUT = 120


def nested(depth: int, wrap: Callable[[Function, int], Function], f: Function) -> Function:
    for level in range(depth):
        f = wrap(f, level)
    return f


def nested_scans(fw: Any, xp: Any, depth: int) -> Function:
    f = nested(depth, lambda g, i: lambda x: fw.lax.scan(lambda c, _: (g(c), None), x, length=1 + (i < 2))[0], xp.sin)
    return lambda: fw.jit(fw.grad(f))(0.5)


def nested_checkpoints(fw: Any, xp: Any, depth: int) -> Function:
    f = nested(depth, lambda g, _: fw.checkpoint(lambda x: xp.sin(g(x))), xp.sin)
    return lambda: fw.jit(fw.grad(f))(0.5)


def nested_conds(fw: Any, xp: Any, depth: int) -> Function:
    f = nested(depth, lambda g, i: lambda x: fw.lax.cond(x > -i, lambda y: xp.sin(g(y)), xp.cos, x), xp.sin)
    return lambda: fw.jit(fw.grad(f))(0.5)


def carried_leaves(fw: Any, xp: Any, count: int) -> Function:
    leaves = [xp.asarray(np.full(2, i, np.float32)) for i in range(count)]
    return lambda: fw.jit(lambda xs: fw.lax.fori_loop(0, 3, lambda _, carry: [x + 1 for x in carry], xs))(leaves)


def unrolled_steps(fw: Any, xp: Any, steps: int) -> Function:
    def f(x: Any, c: Any) -> Any:
        for _ in range(steps):
            x = xp.sin(x) * c + 0.1
        return x

    return lambda: fw.jit(f)(np.ones(100, np.float32), 0.5)


def warmed(call: Function) -> Function:
    call()
    return call


def weights_through_a_batched_loop(fw: Any, xp: Any, examples: int) -> Function:
    def f(steps: Any, x: Any, w: Any) -> Any:
        return fw.lax.while_loop(lambda c: c[0] > 0, lambda c: (c[0] - 1, xp.tanh(c[1] @ c[2]), c[2]), (steps, x, w))[1]

    compiled = fw.jit(fw.vmap(f, (0, 0, None)))
    arguments = xp.arange(examples) % 10, xp.ones((examples, 256)), xp.ones((256, 256))
    return warmed(lambda: compiled(*arguments))


def calls_that_wrap_anew(fw: Any, xp: Any, calls: int) -> Function:
    def f(x: Any) -> Any:
        return xp.tanh(x @ x).sum()

    x = xp.ones((8, 8))
    return warmed(lambda: [fw.jit(f)(x) for _ in range(calls)])


def eager_sum_of_bytes(fw: Any, xp: Any, megabytes: int) -> Function:
    x = xp.ones(megabytes << 20, "int8")
    return warmed(lambda: fw.block_until_ready(x.sum()))


CASES = {
    nested_scans: 3,
    nested_checkpoints: 2,
    nested_conds: 10,
    carried_leaves: 400,
    unrolled_steps: 100,
    weights_through_a_batched_loop: 64,
    calls_that_wrap_anew: 100,
    eager_sum_of_bytes: 50,
}


def measure(framework: str, name: str, size: int) -> float:
    fw, xp = importlib.import_module(framework), importlib.import_module(framework + ".numpy")
    if framework == "ramie":
        fw.config.update("cache_dir", "")
    sys.setrecursionlimit(100_000)
    fw.block_until_ready(fw.jit(xp.exp)(1.0))  # Starting the compiler is paid once.
    call = globals()[name](fw, xp, size)
    start = time.perf_counter()
    fw.block_until_ready(call())
    return (time.perf_counter() - start) * 1e3


def milliseconds(framework: str, name: str, size: int) -> float:
    """In a process of its own."""
    try:
        return float(subprocess.check_output([sys.executable, __file__, framework, name, str(size)], timeout=TIMEOUT))
    except subprocess.TimeoutExpired:
        return float("inf")


def main() -> None:
    print("\n| case | size | Ramie, ms | at ten times the size | growth | JAX there, ms |\n" + "| --- " * 6 + "|")
    for case, size in CASES.items():
        name = case.__name__
        small, large = (np.median([milliseconds("ramie", name, n) for _ in range(3)]) for n in (size, 10 * size))
        peer = milliseconds("jax", name, 10 * size)
        cells = [name.replace("_", " "), size, f"{small:,.1f}", f"{large:,.1f}", f"{large / small:.1f}", f"{peer:,.1f}"]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__" and len(sys.argv) == 4:
    print(measure(sys.argv[1], sys.argv[2], int(sys.argv[3])))
elif __name__ == "__main__":
    main()
