"""Checks that no two files define a type of one name. The linker would silently give both the members of one."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# clang-format keeps all three at the start of a line.
OPENS = re.compile(r"namespace ([\w:]*) ?\{$")
CLOSES = "}  // namespace"
DEFINES = re.compile(r"(?:struct|class|union|enum(?: class)?) (?:\[\[\w+\]\] )?(\w+)(?: final)?(?: :[^;]*)? \{")


def types_with_linkage(file: Path) -> Iterator[str]:
    namespaces: list[str] = []
    for line in file.read_text().splitlines():
        if opened := OPENS.match(line):
            namespaces.append(opened[1])
        elif line.startswith(CLOSES):
            namespaces.pop()
        elif all(namespaces) and (defined := DEFINES.match(line)):
            yield "::".join([*namespaces, defined[1]])


def clashes() -> list[str]:
    homes = defaultdict(set)
    for folder in ("include", "src", "apps", "python", "tests"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".h", ".cc"):
                for name in types_with_linkage(file):
                    homes[name].add(str(file.relative_to(ROOT)))
    return [f"{name} is defined in {' and '.join(sorted(files))}" for name, files in homes.items() if len(files) > 1]


if __name__ == "__main__":
    sys.exit("\n".join(clashes()) or 0)
