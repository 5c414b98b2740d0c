"""Reductions by segment, as in `jax.ops`."""

from collections.abc import Callable
from typing import Any

from ramie import _core
from ramie._arguments import out_of_range
from ramie._core import Array, Combiner, OutOfRange
from ramie.typing import ArrayLike

__all__ = ["segment_max", "segment_min", "segment_prod", "segment_sum"]


def _by_segment(name: str, combiner: Combiner) -> Callable[..., Array]:
    def reduce(
        data: ArrayLike,
        segment_ids: ArrayLike,
        num_segments: int | None = None,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        bucket_size: int | None = None,
        mode: Any = None,
    ) -> Array:
        ids = _core.to_array(segment_ids)
        count = int(ids.max(initial=-1)) + 1 if num_segments is None else num_segments
        ids = ids.clip(0, count - 1) if out_of_range(mode, "drop") == OutOfRange.clamp else ids
        return _core.segment_reduce(data, ids, count, combiner)

    reduce.__name__ = reduce.__qualname__ = f"segment_{name}"
    reduce.__doc__ = f"The {name} of the rows with each id. Under a transform it needs `num_segments`."
    return reduce


segment_sum = _by_segment("sum", Combiner.add)
segment_prod = _by_segment("prod", Combiner.multiply)
segment_min = _by_segment("min", Combiner.min)
segment_max = _by_segment("max", Combiner.max)
