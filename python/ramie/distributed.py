"""One program, run by several processes."""

from ramie import _core

__all__ = ["barrier", "initialize"]


def initialize() -> None:
    """Joins the other processes if `mpirun` or `srun` started this one, and otherwise does nothing. Call it first."""
    _core.join_processes()


def barrier() -> None:
    """Returns when all processes have called it."""
    _core.barrier()
