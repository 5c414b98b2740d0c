"""Runs unchanged JAX programs on Ramie's compiler: `python -m ramie.jax script.py`, or `ramie.jax.enable()`."""

from ramie.jax._convert import convert
from ramie.jax._importer import Unsupported
from ramie.jax._report import Record, Report, report
from ramie.jax._switch import disable, enable

__all__ = ["Record", "Report", "Unsupported", "convert", "disable", "enable", "report"]
