"""Convolutions and pooling in any layout. The core has the channels last."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ramie import _core, tree
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array, to_array
from ramie.lax._reductions import reduce, unwrapped
from ramie.numpy._products import product_in
from ramie.typing import ArrayLike, DTypeLike

Padding: TypeAlias = str | Sequence[tuple[int, int]]


class ConvDimensionNumbers(NamedTuple):
    """For the images, the kernel and the output: the axes of the batch or the features, the channels, and space."""

    lhs_spec: Sequence[int]
    rhs_spec: Sequence[int]
    out_spec: Sequence[int]


def _dilated(sizes: Sequence[int], dilation: Sequence[int] | None) -> list[int]:
    return [max((size - 1) * step + 1, 0) for size, step in zip(sizes, dilation or [1] * len(sizes), strict=True)]


def padtype_to_pads(
    in_shape: Sequence[int], window_shape: Sequence[int], window_strides: Sequence[int], padding: str
) -> list[tuple[int, int]]:
    """The pairs that "VALID", "SAME" or "SAME_LOWER" stands for."""
    odd_first = choose("padding", padding.upper(), {"VALID": None, "SAME": 0, "SAME_LOWER": 1})
    if odd_first is None:
        return [(0, 0)] * len(in_shape)
    totals = (
        max((-(-size // stride) - 1) * stride + window - size, 0)
        for size, window, stride in zip(in_shape, window_shape, window_strides, strict=True)
    )
    return [((total + odd_first) // 2, (total + 1 - odd_first) // 2) for total in totals]


def _pairs(
    padding: Padding, shape: Sequence[int], window: Sequence[int], strides: Sequence[int]
) -> Sequence[tuple[int, int]]:
    return padtype_to_pads(shape, window, strides, padding) if isinstance(padding, str) else padding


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
    batch_group_count: int = 1,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The correlation of images with a kernel."""
    of_images, of_kernel, of_output = conv_dimension_numbers(rnp.shape(lhs), rnp.shape(rhs), dimension_numbers)
    images = _core.transpose(lhs, (of_images[0], *of_images[2:], of_images[1]))
    kernel = _core.transpose(rhs, (*of_kernel[2:], of_kernel[1], of_kernel[0]))
    if batch_group_count != 1:  # Each part of the batch is then a group of channels.
        images = _core.concatenate(rnp.split(images, batch_group_count), -1)
    pairs = _pairs(
        padding, _dilated(images.shape[1:-1], lhs_dilation), _dilated(kernel.shape[:-2], rhs_dilation), window_strides
    )
    options = window_strides, pairs, rhs_dilation or (), lhs_dilation or (), feature_group_count * batch_group_count
    output = product_in(preferred_element_type, lambda x, w: _core.conv(x, w, *options), images, kernel)
    return _core.moveaxis(output, None, (of_output[0], *of_output[2:], of_output[1]))


def conv_with_general_padding(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Sequence[int] | None,
    rhs_dilation: Sequence[int] | None,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`conv_general_dilated`, with the channels before the spatial axes."""
    return conv_general_dilated(
        lhs, rhs, window_strides, padding, lhs_dilation, rhs_dilation, preferred_element_type=preferred_element_type
    )


def conv(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: str,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The same without dilation."""
    return conv_with_general_padding(lhs, rhs, window_strides, padding, None, None, None, preferred_element_type)


def conv_transpose(
    lhs: ArrayLike,
    rhs: ArrayLike,
    strides: Sequence[int],
    padding: Padding,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: Any = None,
    transpose_kernel: bool = False,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    use_consistent_padding: bool = False,
) -> Array:
    """A convolution that enlarges by its strides, by default with the channels last.

    Pairs pad the dilated input or, with `use_consistent_padding`, are those of the convolution that this transposes.
    """
    kernel = to_array(rhs)
    space = "HWD"[: kernel.ndim - 2]
    axes = conv_dimension_numbers(
        rnp.shape(lhs), kernel.shape, dimension_numbers or (f"N{space}C", f"{space}IO", f"N{space}C")
    )
    window = _dilated([kernel.shape[axis] for axis in axes.rhs_spec[2:]], rhs_dilation)
    if isinstance(padding, str):
        is_same = choose("padding", padding.upper(), {"SAME": True, "VALID": False})
        totals = [k + s - 2 + (0 if is_same else max(k - s, 0)) for k, s in zip(window, strides, strict=True)]
        firsts = [min(k - 1, (total + 1) // 2) if is_same else k - 1 for k, total in zip(window, totals, strict=True)]
        padding = [(first, total - first) for first, total in zip(firsts, totals, strict=True)]
    elif use_consistent_padding:
        padding = [(k - 1 - before, k - 1 - after) for k, (before, after) in zip(window, padding, strict=True)]
    if transpose_kernel:
        kernel = _core.swapaxes(_core.flip(kernel, axes.rhs_spec[2:]), *axes.rhs_spec[:2])
    return conv_general_dilated(
        lhs,
        kernel,
        [1] * len(strides),
        padding,
        strides,
        rhs_dilation,
        axes,
        preferred_element_type=preferred_element_type,
    )


def conv_general_dilated_patches(
    lhs: ArrayLike,
    filter_shape: Sequence[int],
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Sequence[int] | None = None,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: Any = None,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The windows that such a convolution would read, with a channel for each input channel and place."""
    of_images, _, of_output = conv_dimension_numbers(rnp.shape(lhs), (1, 1, *filter_shape), dimension_numbers)
    images, rank = _core.transpose(lhs, of_images), len(filter_shape)
    pairs = _pairs(
        padding, _dilated(images.shape[2:], lhs_dilation), _dilated(filter_shape, rhs_dilation), window_strides
    )
    window, strides, spacing, dilation = (
        (1, 1, *(each or [1] * rank)) for each in (filter_shape, window_strides, lhs_dilation, rhs_dilation)
    )
    windows = _core.sliding_windows(
        images, window, strides, [(0, 0), (0, 0), *pairs], spacing, dilation, rnp.zeros((), images.dtype)
    )
    patches = _core.moveaxis(windows, 1, rank + 1).reshape(
        len(images), *windows.shape[2 : rank + 2], images.shape[1] * math.prod(filter_shape)
    )
    return rnp.asarray(
        _core.moveaxis(patches, None, (of_output[0], *of_output[2:], of_output[1])), preferred_element_type
    )


def conv_general_dilated_local(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    filter_shape: Sequence[int],
    lhs_dilation: Sequence[int] | None = None,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: Any = None,
    precision: Any = None,
) -> Array:
    """A convolution with weights of its own, for the patch, at each place of the output."""
    axes = conv_dimension_numbers(rnp.shape(lhs), rnp.shape(rhs), dimension_numbers)
    patches = conv_general_dilated_patches(lhs, filter_shape, window_strides, padding, lhs_dilation, rhs_dilation, axes)
    output = _core.einsum(
        "ni...,oi...->no...", [_core.transpose(patches, axes.out_spec), _core.transpose(rhs, axes.rhs_spec)]
    )
    return _core.moveaxis(output, None, axes.out_spec)


def _pool(x: Array, start: ArrayLike, computation: object, *windows: Any) -> Array | None:
    """The core's pooling, which is quicker, where that is what is asked for."""
    identities: dict[object, float] = {_core.maximum: -math.inf, _core.minimum: math.inf, _core.add: 0}
    if (
        not rnp.issubdtype(x.dtype, np.floating)
        or to_array(start)._is_traced
        or identities.get(computation) != to_array(start).item()
    ):
        return None
    if computation is _core.add:
        return _core.avg_pool(x[..., None], *windows)[..., 0] * math.prod(windows[0])
    sign = 1 if computation is _core.maximum else -1
    return sign * _core.max_pool(sign * x[..., None], *windows)[..., 0]


def reduce_window(
    operand: Any,
    init_value: Any,
    computation: Callable[..., Any],
    window_dimensions: Sequence[int],
    window_strides: Sequence[int] | None = None,
    padding: Padding = "VALID",
    base_dilation: Sequence[int] | None = None,
    window_dilation: Sequence[int] | None = None,
) -> Any:
    """`reduce` of each sliding window."""
    operands = tree.map(to_array, operand)
    shape = tree.leaves(operands)[0].shape
    if len(window_dimensions) != len(shape):
        raise _core.Error(f"reduce_window needs a size for each axis of {list(shape)}, not {window_dimensions}")
    strides = window_strides or [1] * len(shape)
    pairs = _pairs(padding, shape, _dilated(window_dimensions, window_dilation), strides)
    is_plain = (
        isinstance(operands, Array)
        and shape
        and all(step == 1 for step in (*(base_dilation or ()), *(window_dilation or ())))
    )
    if (
        is_plain
        and (pooled := _pool(operands, init_value, unwrapped(computation), window_dimensions, strides, pairs))
        is not None
    ):
        return pooled

    def windows(x: Array, filler: ArrayLike) -> Array:
        return _core.sliding_windows(
            x,
            window_dimensions,
            strides,
            pairs,
            base_dilation or (),
            window_dilation or (),
            _core.astype(filler, x.dtype),
        )

    return reduce(tree.map(windows, operands, init_value), init_value, computation, range(len(shape), 2 * len(shape)))


def reduce_window_shape_tuple(
    operand_shape: Sequence[int],
    window_dimensions: Sequence[int],
    window_strides: Sequence[int],
    padding: Sequence[tuple[int, int]],
    base_dilation: Sequence[int] | None = None,
    window_dilation: Sequence[int] | None = None,
) -> tuple[int, ...]:
    """The shape that `reduce_window` gives."""
    axes = zip(
        _dilated(operand_shape, base_dilation),
        _dilated(window_dimensions, window_dilation),
        window_strides,
        padding,
        strict=True,
    )
    return tuple(max((size + sum(pair) - window) // stride + 1, 0) for size, window, stride, pair in axes)


def conv_shape_tuple(
    lhs_shape: Sequence[int],
    rhs_shape: Sequence[int],
    strides: Sequence[int],
    pads: Padding,
    batch_group_count: int = 1,
) -> tuple[int, ...]:
    """The shape that `conv` gives."""
    pairs = _pairs(pads, lhs_shape[2:], rhs_shape[2:], strides)
    return (
        lhs_shape[0] // batch_group_count,
        rhs_shape[0],
        *reduce_window_shape_tuple(lhs_shape[2:], rhs_shape[2:], strides, pairs),
    )


def conv_general_permutations(dimension_numbers: Sequence[str]) -> ConvDimensionNumbers:
    """The axes that three layouts name."""
    shape = (1,) * len(dimension_numbers[0])
    return conv_dimension_numbers(shape, shape, dimension_numbers)


def conv_general_shape_tuple(
    lhs_shape: Sequence[int],
    rhs_shape: Sequence[int],
    window_strides: Sequence[int],
    padding: Padding,
    dimension_numbers: Any,
) -> tuple[int, ...]:
    """The shape that `conv_general_dilated` gives without dilation."""
    of_images, of_kernel, of_output = conv_dimension_numbers(lhs_shape, rhs_shape, dimension_numbers)
    sizes = conv_shape_tuple(
        [lhs_shape[i] for i in of_images], [rhs_shape[i] for i in of_kernel], window_strides, padding
    )
    return tuple(sizes[i] for i in np.argsort(of_output))
