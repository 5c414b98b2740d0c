"""Compares the public surface with its record in tests/surface. A line that has changed may be a broken promise."""

import argparse
import difflib
import inspect
import operator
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
RECORDS = ROOT / "tests" / "surface"
PROTOCOLS = "array bool call dlpack enter float getitem hash index int iter len"
OPERATORS = {f"__{name.rstrip('_')}__" for name in [*operator.__all__, *PROTOCOLS.split()]}


def text(element: ElementTree.Element, child: str) -> str:
    words = " ".join("".join(part.itertext()) for part in element.findall(child)).split()
    return re.sub(r"(?<=<) | (?=>)", "", " ".join(words))


def template(element: ElementTree.Element) -> str:
    given = [
        " ".join(filter(None, (text(each, part) for part in ("type", "declname", "defval"))))
        for each in element.findall("templateparamlist/param")
    ]
    return f"template<{', '.join(given)}>" if given else ""


def cpp() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        # The members that a public class inherits from one in `detail` are public too.
        as_xml = f"GENERATE_HTML=NO\nGENERATE_XML=YES\nEXCLUDE_SYMBOLS=\nOUTPUT_DIRECTORY={folder}\n"
        settings = (ROOT / "tools" / "Doxyfile").read_text() + as_xml
        subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
        scopes = [
            scope for file in Path(folder).rglob("*.xml") for scope in ElementTree.parse(file).iter("compounddef")
        ]
    declarations = {text(scope, "compoundname"): [*declared(scope)] for scope in scopes}
    public = [name for name in declarations if name.startswith("ramie") and "detail" not in name]
    # A class in `detail` that a public name stands for is reached through that name.
    behind = " ".join(
        text(member, "type")
        for scope in scopes
        if text(scope, "compoundname") in public
        for member in scope.findall("*/memberdef[@prot='public']")
        if member.get("kind") in ("typedef", "variable")
    )
    reached = {f"ramie::{name}" for name in re.findall(r"detail::\w+", behind)} & set(declarations)
    for name in sorted({*public, *reached}):
        yield from declarations[name]


def declared(scope: ElementTree.Element) -> Iterator[str]:
    """Members keep their order, on which designated initialisers depend."""
    name = text(scope, "compoundname")
    if scope.get("prot") == "private":
        return
    if scope.get("kind") != "namespace":
        parts = scope.get("kind"), name, template(scope), text(scope, "basecompoundref"), text(scope, "initializer")
        yield " ".join(filter(None, parts))
    members = scope.findall("*/memberdef[@prot='public']")
    if scope.get("kind") == "namespace":
        members.sort(key=lambda member: (text(member, "name"), text(member, "argsstring")))
    for member in members:
        if not text(member, "name").startswith("ramie_") and "detail::" not in text(member, "name"):
            rest = template(member), text(member, "initializer"), text(member, "enumvalue/name")
            line = " ".join(filter(None, [f"{name}::{text(member, 'name')}{text(member, 'argsstring')}", *rest]))
            yield f"{line} : {text(member, 'type')}".removesuffix(" : ")


def headers_in_no_program() -> list[str]:
    programs = "".join(file.read_text() for file in RECORDS.glob("*/*.cc"))
    headers = (str(file.relative_to(ROOT / "include")) for file in (ROOT / "include").rglob("*.h"))
    return [header for header in headers if "detail" not in header and f"<{header}>" not in programs]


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
        if issubclass(thing, Exception):
            yield f"{name} : {', '.join(base.__name__ for base in thing.__bases__)}"
        own = [base for base in thing.__mro__ if base.__module__.startswith("ramie")]
        parts = {part for base in own for part in [*vars(base), *inspect.get_annotations(base)]}
        for part in sorted(parts):
            member = getattr(thing, part, None)
            if not part.startswith("_") or (part in OPERATORS and member is not None):
                yield f"{name}.{part}{parameters(member) if part == '__call__' or part not in OPERATORS else ''}"


def settings() -> Iterator[str]:
    page = (ROOT / "docs" / "guide.md").read_text().split("## Settings")[1]
    for name in re.findall(r"^\| `(\w+)`", page, re.M):
        yield f"{name} : {type(getattr(ramie.config, name)).__name__}"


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
    surfaces = {"cpp": cpp(), "python": python(), "settings": settings()}
    for name, lines in (surfaces | {"program": program(options.build / "apps" / "ramie")}).items():
        record = RECORDS / f"{name}.txt"
        if options.record:
            record.write_text("".join(f"{line}\n" for line in lines))
        else:
            differences += difflib.unified_diff(record.read_text().splitlines(), list(lines), name, n=0, lineterm="")
    if differences:
        print(*differences, "If every program that worked still does, run `make surface`.", sep="\n")
    if unused := headers_in_no_program():
        print(f"No program in {RECORDS} includes {', '.join(unused)}.")
    return bool(differences or unused)


if __name__ == "__main__":
    sys.exit(main())
