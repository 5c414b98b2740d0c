"""Time the same workloads on PyTorch, eager and compiled; one JSON line a workload and mode.

    python run_torch.py eager|compiled [workload ...] [--device KIND]

Parameters and inputs come from workloads.py, so the losses can be compared with the others'.
"""

import argparse
import json
import statistics
import sys
import time
import types
from typing import Any

import torch
import workloads
from torch.nn import functional as F
from torch.utils import _pytree as tree


def mlp(params: Any, batch: Any) -> Any:
    h, labels = batch
    for w, b in params[:-1]:
        h = F.relu(h @ w + b)
    return F.cross_entropy(h @ params[-1][0] + params[-1][1], labels.long())


def transformer(p: Any, batch: Any) -> Any:
    tokens, targets = batch
    x = F.embedding(tokens, p["embed"]) + p["position"]
    n, length, width = x.shape
    for block in p["blocks"]:
        q, k, v = (F.layer_norm(x, (width,)) @ block["qkv"]).view(n, length, 3, 4, -1).permute(2, 0, 3, 1, 4)
        x = x + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).reshape(x.shape) @ block["out"]
        x = x + F.gelu(F.layer_norm(x, (width,)) @ block["up"], approximate="tanh") @ block["down"]
    return F.cross_entropy((F.layer_norm(x, (width,)) @ p["head"]).flatten(0, 1), targets.flatten().long())


def cnn(params: Any, batch: Any) -> Any:
    x = batch[0].permute(0, 3, 1, 2)
    for kernel in params[:2]:
        x = F.max_pool2d(F.relu(F.conv2d(x, kernel.permute(3, 2, 0, 1), padding=1)), 2)
    return F.cross_entropy(x.permute(0, 2, 3, 1).flatten(1) @ params[2], batch[1].long())


def mixture(params: Any, x: Any) -> Any:
    mean, log_scale, logits = params
    z = (x[:, None, :] - mean) * torch.exp(-log_scale)
    return -torch.logsumexp(F.log_softmax(logits, -1) - (0.5 * z * z + log_scale).sum(-1), -1).mean()


LOSSES: dict[str, Any] = {"tiny_mlp": mlp, "mlp": mlp, "transformer": transformer, "cnn": cnn, "mixture": mixture}

# workloads.py needs only these names of a framework to build parameters and inputs.
DATA_ONLY: Any = types.SimpleNamespace(__name__="torch_data", tree=types.SimpleNamespace(map=tree.tree_map))
sys.modules["torch_data.numpy"] = DATA_ONLY


def measure(name: str, compiled: bool, device: str, seconds: float = 1.5) -> dict[str, Any]:
    _, state, batch = workloads.ALL[name](DATA_ONLY)
    params = tree.tree_map(lambda a: torch.tensor(a, device=device, requires_grad=True), state[0])
    batch = tree.tree_map(lambda a: torch.tensor(a, device=device), batch)
    optimizer = torch.optim.Adam(tree.tree_leaves(params), 1e-3, fused=True)
    # On a GPU that mode replays graphs.
    mode = "reduce-overhead" if device == "cuda" else None
    loss_of = torch.compile(LOSSES[name], mode=mode) if compiled else LOSSES[name]

    def steps(count: int) -> float:
        for _ in range(count):
            optimizer.zero_grad()
            loss = loss_of(params, batch)
            loss.backward()
            optimizer.step()
        return float(loss.item())

    start = time.perf_counter()
    losses = [steps(1)]
    first = time.perf_counter() - start
    losses += [steps(1) for _ in range(4)]
    calls = 50 if device == "cuda" else 1
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        steps(calls)
        times.append((time.perf_counter() - start) / calls)
    return {"first_ms": round(first * 1e3, 1), "step_us": round(statistics.median(times) * 1e6, 1), "losses": losses}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("mode", choices=["eager", "compiled"])
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for name in filter(LOSSES.__contains__, options.workloads or LOSSES):
        result = measure(name, options.mode == "compiled", options.device)
        print(json.dumps({"framework": f"torch-{options.mode}", "workload": name, **result}), flush=True)
