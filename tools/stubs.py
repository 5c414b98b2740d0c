"""Writes the type stub of the extension module: stubs.py FILE, with the package on the path."""

import re
import sys
from pathlib import Path
from types import FunctionType

from nanobind.stubgen import StubGen  # type: ignore[import-untyped]

import ramie


def is_in_package(module: str) -> bool:
    return module.startswith("ramie.") and module != "ramie._core"


class Generator(StubGen):  # type: ignore[misc]
    def put(self, value: object, name: str | None = None, parent: object = None) -> None:
        """What the package adds to the extension's classes is only outlined: its own file has its types."""
        code = value.fget if isinstance(value, property) else value
        if isinstance(parent, type) and isinstance(code, FunctionType | type) and is_in_package(code.__module__):
            gives_array = code is value and code.__annotations__.get("return") in (ramie.Array, "Array")
            self.write_ln(f"{name}: {'Callable[..., Array]' if gives_array else 'Any'}")
        elif isinstance(parent, type) and name in ("real", "imag"):  # Their getters are the core's functions.
            self.write_ln(f"{name}: Array")
        else:
            super().put(value, name, parent)


if __name__ == "__main__":
    generator = Generator(ramie._core, include_private=True)
    generator.put(ramie._core)
    # What C++ takes or gives as a plain object can be anything.
    stub = re.sub(r"(?<=[\[ ])object\b(?=[],):| ]|$)", "Any", generator.get(), flags=re.MULTILINE)
    # Operators may also give NotImplemented, which a stub does not say.
    stub = re.sub(r"(def __\w+__\(self, arg: Any, /\) -> )Any", r"\1Array", stub)
    stub = re.sub(r"(def shape\(self\) -> tuple):", r"\1[int, ...]:", stub)
    stub = stub.replace("def dtype(self) -> Any", "def dtype(self) -> numpy.dtype[Any]")
    Path(sys.argv[1]).write_text(f"# mypy: ignore-errors\nimport numpy\nfrom typing import Any\n{stub}")
