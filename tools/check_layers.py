"""Checks which folder may include which."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each includes only itself and those before it.
LAYERS = [
    "base", "tree", "ir", "runtime", "mpi", "lapack", "compiler", "backends/cpu", "backends/gpu", "backends/cuda",
    "backends/opencl", "array", "ops", "transforms", "stats", "spmd", "backward", "io", "nn", "optim",
    "embedding", "tabular",
]  # fmt: skip

# Beyond that order: only `array` picks a back end, and only a back end uses the compiler.
ONLY_FROM = {
    "backends/cpu": {"array"},
    "backends/gpu": {"array", "backends/cuda", "backends/opencl"},
    "backends/cuda": set(),
    "backends/opencl": set(),
    "compiler": {"backends/cpu", "backends/gpu", "backends/cuda", "backends/opencl"},
    "lapack": {"backends/cpu"},
}

# Public headers and their users see none of the layers, and each of these libraries is for one layer alone.
LIBRARIES = {
    ("llvm", "oneapi"): "backends/cpu",
    ("cblas", "lapacke"): "lapack",
    ("CL/",): "backends/opencl",
    ("cuda.h",): "backends/cuda",
}

APPLICATIONS = {"apps": "tabular"}

INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(layer + "/")), None)


def may_include(layer: str | None, header: str) -> bool:
    for prefixes, owner in LIBRARIES.items():
        if header.startswith(prefixes):
            return layer == owner
    if header == "mpi.h":
        return layer in ("mpi", None)
    target = layer_of(header)
    if target is None or target == layer:
        return True
    if layer == "tabular":  # It is an application of the public API, and so is the program around it.
        return False
    return layer is not None and LAYERS.index(target) < LAYERS.index(layer) and layer in ONLY_FROM.get(target, LAYERS)


def violations() -> Iterator[str]:
    for folder in ("src", "apps", "include", "python", "examples", "bench"):
        for file in sorted((ROOT / folder).rglob("*")):
            if file.suffix not in (".h", ".cc"):
                continue
            layer = layer_of(str(file.relative_to(ROOT / folder))) if folder == "src" else APPLICATIONS.get(folder)
            if folder == "src" and layer is None:
                yield f"{file.relative_to(ROOT)} is in no layer"
            for header in INCLUDE.findall(file.read_text()):
                if not may_include(layer, header):
                    yield f"{file.relative_to(ROOT)} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
