"""Runs a Python program with Ramie as the compiler of JAX's computations."""

import argparse
import atexit
import runpy
import sys
from pathlib import Path

import ramie.jax


def main() -> None:
    parser = argparse.ArgumentParser("python -m ramie.jax", description=__doc__, allow_abbrev=False)
    parser.add_argument("--strict", action="store_true", help="make a fallback to XLA an error")
    parser.add_argument("--check", action="store_true", help="run each first call on XLA too, and compare")
    parser.add_argument("--report", action="store_true", help="list the computations at exit")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module's name")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the program's own")
    options = parser.parse_args()
    if not options.is_module and not Path(options.program).exists():
        parser.error(f"there is no file {options.program}")

    ramie.jax.enable(strict=options.strict, check=options.check)
    if options.report or options.check:
        atexit.register(lambda: print(ramie.jax.report(), file=sys.stderr))
    sys.argv = [options.program, *options.arguments]
    if options.is_module:
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(options.program).resolve().parent)
        runpy.run_path(options.program, run_name="__main__")


if __name__ == "__main__":
    main()
