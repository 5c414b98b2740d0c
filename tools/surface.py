"""Compares the public surface with its record in tests/surface. A line that has changed may be a broken promise."""

import argparse
import difflib
import inspect
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import ramie

ROOT = Path(__file__).resolve().parent.parent


def cpp() -> Iterator[str]:
    """Members keep their order, on which designated initialisers depend."""

    def text(element: ElementTree.Element, child: str) -> str:
        words = " ".join("".join(part.itertext()) for part in element.findall(child)).split()
        return re.sub(r"(?<=<) | (?=>)", "", " ".join(words))

    with tempfile.TemporaryDirectory() as folder:
        # The members that a public class inherits from one in `detail` are public too.
        as_xml = f"GENERATE_HTML=NO\nGENERATE_XML=YES\nEXCLUDE_SYMBOLS=\nOUTPUT_DIRECTORY={folder}\n"
        settings = (ROOT / "tools" / "Doxyfile").read_text() + as_xml
        subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
        scopes = [
            scope for file in Path(folder).rglob("*.xml") for scope in ElementTree.parse(file).iter("compounddef")
        ]
    for scope in sorted(scopes, key=lambda each: text(each, "compoundname")):
        name = text(scope, "compoundname")
        if "detail" in name or not name.startswith("ramie"):
            continue
        members = scope.findall("*/memberdef[@prot='public']")
        if scope.get("kind") == "namespace":
            members.sort(key=lambda member: (text(member, "name"), text(member, "argsstring")))
        for member in members:
            if not text(member, "name").startswith("ramie_"):
                rest = (text(member, part) for part in ("initializer", "enumvalue/name"))
                line = f"{name}::{text(member, 'name')}{text(member, 'argsstring')} {' '.join(rest)}".strip()
                yield f"{line} : {text(member, 'type')}".removesuffix(" : ")


def parameters(function: Any) -> str:
    if hasattr(function, "__nb_signature__"):
        overloads = re.findall(rf"^{function.__name__}(\(.*?\))(?: -> .*)?$", function.__doc__, re.M)
        return " or ".join([each for each in overloads if each != "(*args, **kwargs)"] or overloads)
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return re.sub(r"<[^=]*?>(?=[,)])", "...", str(inspect.Signature(bare)))


def python(name: str = "ramie", thing: Any = ramie) -> Iterator[str]:
    if inspect.ismodule(thing):
        for part in sorted(thing.__all__):
            yield from python(f"{name}.{part}", getattr(thing, part))
        return
    yield name + parameters(thing)
    if inspect.isclass(thing):
        own = [base for base in thing.__mro__ if base.__module__.startswith("ramie")]
        for part in sorted({part for base in own for part in vars(base) if not re.match(r"_(?!_call__)", part)}):
            yield f"{name}.{part}{parameters(getattr(thing, part, None))}"


def program(file: Path) -> Iterator[str]:
    def listed(pattern: str, *command: str) -> list[str]:
        shown = subprocess.run([file, *command, "--help"], capture_output=True, text=True, check=True).stdout
        return sorted(set(re.findall(pattern, shown.split("Examples:")[0], re.M)))

    for command in listed(r"^  ramie (\w+)"):
        yield from (f"ramie {command} {flag}" for flag in listed(r"^ +(?:-\w, ?)?(--[\w-]+)", command))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--record", action="store_true", help="makes the record what the surface is now")
    options = parser.parse_args()
    differences: list[str] = []
    for name, lines in (("cpp", cpp()), ("python", python()), ("program", program(options.build / "apps" / "ramie"))):
        record = ROOT / "tests" / "surface" / f"{name}.txt"
        if options.record:
            record.write_text("".join(f"{line}\n" for line in lines))
        else:
            differences += difflib.unified_diff(record.read_text().splitlines(), list(lines), name, n=0, lineterm="")
    if differences:
        print(*differences, "If every program that worked still does, run `make surface`.", sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
