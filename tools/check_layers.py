"""Checks which folder may include which."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

FOUNDATION = ["core/base", "core/tree", "core/ir", "runtime"]
CORE = [*FOUNDATION, "compiler", "core/eager", "core/tracing", "core/ops", "core/transforms", "core/spmd"]
LIBRARIES = [
    "libs/stats",
    "libs/solvers",
    "libs/signal",
    "libs/backward",
    "libs/io",
    "libs/nn",
    "libs/optim",
    "libs/embedding",
    "libs/export",
]
STACK = CORE + LIBRARIES

# What each folder of src may include beside itself and the public headers. Nothing includes a plug-in but a plug-in.
BELOW = {
    **{layer: STACK[:i] for i, layer in enumerate(STACK)},
    "libs/tabular": [],  # An application of the public API.
    **{f"plugins/{name}": FOUNDATION for name in ("onednn", "lapack", "fft", "mpi", "arrow")},
    **{f"plugins/{name}": [*FOUNDATION, "compiler"] for name in ("llvm", "gpu")},
    **{f"plugins/{name}": [*FOUNDATION, "compiler", "plugins/gpu"] for name in ("cuda", "opencl")},
}

# A large library's headers are for one folder alone.
OWNERS: dict[str, list[str | None]] = {
    "llvm": ["plugins/llvm"],
    "oneapi": ["plugins/onednn"],
    "cblas": ["plugins/lapack"],
    "lapacke": ["plugins/lapack"],
    "ducc0": ["plugins/fft"],
    "arrow/": ["plugins/arrow"],
    "parquet/": ["plugins/arrow"],
    "CL/": ["plugins/opencl"],
    "cuda.h": ["plugins/cuda"],
    "mpi.h": ["plugins/mpi", None],
}

# It times the steps of training apart from its reading.
INSIDERS = {"training_from_file.cc": "libs/tabular"}

INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)


def layer_of(path: str) -> str | None:
    return next((layer for layer in BELOW if path.startswith(layer + "/")), None)


def may_include(layer: str | None, header: str) -> bool:
    for prefix, owners in OWNERS.items():
        if header.startswith(prefix):
            return layer in owners
    target = layer_of(header)
    return target in (None, layer) or (layer is not None and target in BELOW[layer])


def violations() -> Iterator[str]:
    for folder in ("src", "apps", "include", "python", "examples", "bench"):
        for file in sorted((ROOT / folder).rglob("*")):
            if file.suffix not in (".h", ".cc"):
                continue
            name, text = file.relative_to(ROOT), file.read_text()
            layer = layer_of(str(file.relative_to(ROOT / folder))) if folder == "src" else INSIDERS.get(file.name)
            if folder == "src" and layer is None:
                yield f"{name} is in no layer"
            if layer is not None and not layer.startswith("libs/") and "embedding" in text.lower():
                yield f"{name} speaks of embeddings, which reach the core only through core/ir/extension.h"
            yield from (f"{name} may not include {h}" for h in INCLUDE.findall(text) if not may_include(layer, h))


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
