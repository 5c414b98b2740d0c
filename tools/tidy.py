"""Runs clang-tidy on what a build compiles, a folder at a time, unless that has passed with the same content."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
PRECOMPILED = re.compile(r" -include \S*cmake_pch\S*")  # It is g++'s, which clang cannot read.
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ramie" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes().replace(bytes(ROOT), b"")).digest()


def fingerprint(build: Path, command: str, settings: str) -> str:
    """A hash of all that the verdict depends on, which is the same in every checkout."""
    words = shlex.split(command)
    listing = output_of("ninja", "-C", build, "-t", "deps", words[words.index("-o") + 1])
    inputs = [build / line.strip() for line in listing.splitlines() if line.startswith(" ")]
    if not inputs:
        sys.exit(f"{words[-1]} has not been built")
    contents = b"".join(sorted(digest(file) for file in inputs if file.suffix != ".gch"))
    return hashlib.sha256((settings + command).replace(str(ROOT), "").encode() + contents).hexdigest()


def check(build: Path, entry: dict[str, str], settings: str) -> bool:
    stamp = PASSED / fingerprint(build, entry["command"], settings)
    if stamp.exists():
        return True
    flags = [word for word in shlex.split(PRECOMPILED.sub("", entry["command"])) if word != entry["file"]][1:]
    command = [*TIDY, entry["file"], "--", *flags, "-Wno-unknown-warning-option"]
    result = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def is_ours(file: Path) -> bool:
    """Of what the build itself writes or fetches, only the unity files hold our sources."""
    return "Unity" in file.parts or not file.is_relative_to(ROOT / "build")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((options.build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if is_ours(Path(entry["file"]))]
    settings = output_of(*TIDY, "--version") + output_of(*TIDY, "--dump-config")
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(lambda entry: check(options.build, entry, settings), entries))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
