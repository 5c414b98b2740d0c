"""Runs clang-tidy on every file of a build, except those that have passed before with the same content."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ramie" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def fingerprint(build: Path, command: str, settings: str) -> str:
    """A hash of all that the verdict depends on, which is the same in every checkout."""
    words = shlex.split(command)
    listing = output_of("ninja", "-C", build, "-t", "deps", words[words.index("-o") + 1])
    inputs = [build / line.strip() for line in listing.splitlines() if line.startswith(" ")]
    if not inputs:
        sys.exit(f"{words[-1]} has not been built")
    text = (settings + command).replace(str(ROOT), "")
    return hashlib.sha256(text.encode() + b"".join(sorted(map(digest, inputs)))).hexdigest()


def check(build: Path, entry: dict[str, str]) -> bool:
    settings = output_of(*TIDY, "--version") + output_of(*TIDY, "-p", build, "--dump-config", entry["file"])
    stamp = PASSED / fingerprint(build, entry["command"], settings)
    if stamp.exists():
        return True
    result = subprocess.run([*TIDY, "-p", build, entry["file"]], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((options.build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if not Path(entry["file"]).is_relative_to(ROOT / "build")]
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(lambda entry: check(options.build, entry), entries))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
