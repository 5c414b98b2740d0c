"""Convolutions and pooling in any layout. The core has the channels last."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ramie import _core
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie.numpy._products import product_in
from ramie.typing import ArrayLike, DTypeLike

Padding: TypeAlias = str | Sequence[tuple[int, int]]


class ConvDimensionNumbers(NamedTuple):
    """For the images, the kernel and the output: the axes of the batch or the features, the channels, and space."""

    lhs_spec: Sequence[int]
    rhs_spec: Sequence[int]
    out_spec: Sequence[int]


def _pairs(padding: Padding, rank: int) -> Sequence[tuple[int, int]] | None:
    return (
        choose("padding", padding.upper(), {"SAME": None, "VALID": [(0, 0)] * rank})
        if isinstance(padding, str)
        else padding
    )


def conv_dimension_numbers(
    lhs_shape: Sequence[int], rhs_shape: Sequence[int], dimension_numbers: Any
) -> ConvDimensionNumbers:
    """The axes that layouts such as ("NHWC", "HWIO", "NHWC") name. None stands for ("NCHW", "OIHW", "NCHW")."""
    if isinstance(dimension_numbers, ConvDimensionNumbers):
        return dimension_numbers
    if dimension_numbers is None:
        return ConvDimensionNumbers(*[tuple(range(len(lhs_shape)))] * 3)
    space = "".join(letter for letter in dimension_numbers[1] if letter not in "OI")
    specs = []
    for layout, first in zip(dimension_numbers, ("NC", "OI", "NC"), strict=True):
        if sorted(layout) != sorted(set(first + space)) or len(layout) != len(lhs_shape):
            raise _core.Error(
                f"dimension_numbers={dimension_numbers!r} does not name the {len(lhs_shape)} axes of each array"
            )
        specs.append(tuple(map(layout.index, first + space)))
    return ConvDimensionNumbers(*specs)


def conv_general_dilated(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Sequence[int] | None = None,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: Any = None,
    feature_group_count: int = 1,
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The correlation of images with a kernel."""
    images, kernel = to_array(lhs), to_array(rhs)
    of_images, of_kernel, of_output = conv_dimension_numbers(images.shape, kernel.shape, dimension_numbers)
    options = (
        window_strides,
        _pairs(padding, images.ndim - 2),
        rhs_dilation or (),
        lhs_dilation or (),
        feature_group_count,
    )
    output = product_in(
        preferred_element_type,
        lambda x, w: _core.conv(x, w, *options),
        _core.transpose(images, (of_images[0], *of_images[2:], of_images[1])),
        _core.transpose(kernel, (*of_kernel[2:], of_kernel[1], of_kernel[0])),
    )
    return _core.moveaxis(output, None, (of_output[0], *of_output[2:], of_output[1]))


def conv(lhs: ArrayLike, rhs: ArrayLike, window_strides: Sequence[int], padding: str, precision: Any = None) -> Array:
    """`conv_general_dilated`, with the channels before the spatial axes."""
    return conv_general_dilated(lhs, rhs, window_strides, padding)


def reduce_window(
    operand: ArrayLike,
    init_value: ArrayLike,
    computation: Callable[..., Array],
    window_dimensions: Sequence[int],
    window_strides: Sequence[int] | None = None,
    padding: Padding = "VALID",
) -> Array:
    """Pools floats by `lax.max` from minus infinity, `lax.min` from infinity, or `lax.add` from 0."""
    x = to_array(operand)
    if len(window_dimensions) != x.ndim or x.dtype.kind in "biu":
        raise _core.Error(
            f"reduce_window needs floats and a size an axis, not {window_dimensions} for {x.dtype}{list(x.shape)}"
        )
    if {_core.maximum: -math.inf, _core.minimum: math.inf, _core.add: 0}.get(computation) != float(init_value):
        raise _core.Error(f"computation={computation.__name__} from init_value={init_value} is not supported")
    windows = (window_dimensions, window_strides or [1] * x.ndim, _pairs(padding, x.ndim))
    if computation is _core.add:
        return _core.avg_pool(x[..., None], *windows)[..., 0] * math.prod(window_dimensions)
    sign = 1 if computation is _core.maximum else -1
    return sign * _core.max_pool(sign * x[..., None], *windows)[..., 0]
