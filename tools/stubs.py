"""Writes the type stub of the extension module: stubs.py FILE, with the package on the path."""

import re
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

import ramie

if __name__ == "__main__":
    # The package is imported whole, since it adds methods to the extension's classes.
    generator = StubGen(ramie._core, include_private=True)
    generator.put(ramie._core)
    # What C++ takes or gives as a plain object can be anything.
    stub = re.sub(r"(?<=[\[ ])object\b(?=[],):| ]|$)", "Any", generator.get(), flags=re.MULTILINE)
    Path(sys.argv[1]).write_text(f"# mypy: ignore-errors\nfrom typing import Any\n{stub}")
