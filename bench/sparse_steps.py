"""One sparse workload's training step on Ramie or on TorchRec. Prints its milliseconds and the memory that it took.

python sparse_steps.py ramie|torchrec bags|dlrm adagrad|row_wise_adagrad BATCHES.npz
"""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

RATE = 0.01


class Workload(NamedTuple):
    is_dlrm: bool
    is_row_wise: bool
    rows: list[int]
    width: int
    ids: Any  # By batch, table, sample and place in the bag.

    def names(self) -> list[str]:
        return [f"t{i}" for i in range(len(self.rows))]

    def lengths(self) -> Any:
        return np.full(self.ids.shape[1] * self.ids.shape[2], self.ids.shape[3])

    def dense_inputs(self) -> list[Any]:
        """The numbers and the labels, or else the weight of each pooled element in the loss."""
        random, samples = np.random.default_rng(0), self.ids.shape[2]
        if self.is_dlrm:
            return [random.random((samples, 13), np.float32), (random.random(samples) < 0.25).astype(np.float32)]
        return [random.standard_normal((samples, len(self.rows) * self.width), np.float32)]


def on_ramie(work: Workload) -> Callable[[int], None]:
    import ramie
    from ramie import embedding, nn, optim

    fused = (embedding.RowWiseAdagrad if work.is_row_wise else embedding.Adagrad)(RATE)
    tables = [embedding.Table(*each, work.width, optimizer=fused) for each in zip(work.names(), work.rows, strict=True)]
    batches = [embedding.KeyedJagged(work.names(), ids.ravel(), lengths=work.lengths()) for ids in work.ids]
    inputs = ramie.device_put(work.dense_inputs())
    optimizer = optim.adagrad(RATE)

    def bags_step(bags: Any, ids: Any, direction: Any) -> Any:
        loss, gradient = ramie.value_and_grad(lambda own: (own(ids) * direction).mean())(bags)
        return bags.apply_gradients(gradient), loss

    def dlrm_step(both: Any, ids: Any, numbers: Any, labels: Any) -> Any:
        model, before = both
        loss, grads = ramie.value_and_grad(
            lambda own: nn.sigmoid_binary_cross_entropy(own(numbers, ids), labels).mean()
        )(model)
        updates, after = optimizer.update(grads.dense, before)
        model.dense = optim.apply_updates(model.dense, updates)
        model.tables = model.tables.apply_gradients(grads.tables)
        return (model, after), loss

    state: Any = embedding.EmbeddingBagCollection(tables, 0)
    if work.is_dlrm:
        model = embedding.DLRM(state, 13, nn.Rng(0))
        state = model, optimizer.init(model.dense)
    compiled = ramie.jit(dlrm_step if work.is_dlrm else bags_step, donate_argnums=0)

    def step(batch: int) -> None:
        nonlocal state
        state, _ = ramie.block_until_ready(compiled(state, batches[batch], *inputs))

    return step


def on_torchrec(work: Workload) -> Callable[[int], None]:
    import torch
    import torchrec
    from torchrec.models.dlrm import DLRM
    from torchrec.modules.fused_embedding_modules import FusedEmbeddingBagCollection

    tables = [
        torchrec.EmbeddingBagConfig(name=name, num_embeddings=rows, embedding_dim=work.width, feature_names=[name])
        for name, rows in zip(work.names(), work.rows, strict=True)
    ]
    fused = torchrec.optim.RowWiseAdagrad if work.is_row_wise else torch.optim.Adagrad
    bags = FusedEmbeddingBagCollection(tables, fused, {"lr": RATE}, device=torch.device("cpu"))
    lengths = torch.tensor(work.lengths())
    batches = [torchrec.KeyedJaggedTensor(work.names(), torch.tensor(ids.ravel()), lengths=lengths) for ids in work.ids]
    inputs = [torch.tensor(x) for x in work.dense_inputs()]
    if not work.is_dlrm:
        return lambda batch: (bags(batches[batch]).values() * inputs[0]).mean().backward()
    model = DLRM(bags, 13, [512, 256, 64, work.width], [512, 256, 1])
    optimizer = torch.optim.Adagrad([*model.dense_arch.parameters(), *model.over_arch.parameters()], RATE)

    def step(batch: int) -> None:
        optimizer.zero_grad()
        logits = model(inputs[0], batches[batch])[:, 0]
        torch.nn.functional.binary_cross_entropy_with_logits(logits, inputs[1]).backward()
        optimizer.step()

    return step


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main(framework: str, name: str, optimizer: str, batches: str) -> None:
    data = np.load(batches)
    work = Workload(name == "dlrm", optimizer != "adagrad", data["rows"].tolist(), int(data["width"]), data["ids"])
    step = {"ramie": on_ramie, "torchrec": on_torchrec}[framework](work)
    times = []
    for batch in list(range(len(work.ids))) * 3:
        start = time.perf_counter()
        step(batch)
        times.append(time.perf_counter() - start)
    print(1e3 * statistics.median(times[len(work.ids) :]), resident_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
