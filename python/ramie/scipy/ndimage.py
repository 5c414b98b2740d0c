"""Interpolation on a grid."""

from collections.abc import Sequence

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, PadMode
from ramie.typing import ArrayLike

__all__ = ["map_coordinates"]

_BEYOND = {
    "constant": None,
    "nearest": PadMode.edge,
    "wrap": PadMode.wrap,
    "mirror": PadMode.reflect,
    "reflect": PadMode.symmetric,
}


def map_coordinates(
    input: ArrayLike, coordinates: Sequence[ArrayLike], order: int, mode: str = "constant", cval: ArrayLike = 0.0
) -> Array:
    """The array between its elements, at points with a coordinate for each axis. The order is 0 or 1."""
    is_linear = choose("order", str(order), {"0": False, "1": True})
    return _core.map_coordinates(input, coordinates, is_linear, choose("mode", mode, _BEYOND), cval)
