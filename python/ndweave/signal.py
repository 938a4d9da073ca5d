"""Convolution, pooling and resampling."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from . import _native
from ._native import Array
from ._types import ArrayLike, Axes, Lengths

__all__ = [
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "convolve",
    "correlate",
    "downsample",
    "max_pool",
    "mean_pool",
    "resize",
    "upsample",
]

Mode: TypeAlias = Literal["full", "same", "valid"]


def convolve(
    x: ArrayLike, kernel: ArrayLike, /, mode: Mode = "full", *, axes: Axes = None
) -> Array:
    """SciPy's `convolve`, along all axes or some. The two broadcast along the others."""
    return _native.convolve(x, kernel, mode, axes)


def correlate(
    x: ArrayLike, kernel: ArrayLike, /, mode: Mode = "full", *, axes: Axes = None
) -> Array:
    """`convolve` with the kernel reversed and conjugated."""
    return _native.correlate(x, kernel, mode, axes)


def _named(function: Callable[..., Array], name: str, doc: str) -> Callable[..., Array]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _conv(axes: int) -> Callable[..., Array]:
    def conv(
        images: ArrayLike,
        weights: ArrayLike,
        /,
        *,
        stride: Lengths = 1,
        padding: Lengths = 0,
        dilation: Lengths = 1,
        groups: int = 1,
    ) -> Array:
        return _native.conv(axes, images, weights, (stride, padding, dilation, groups), None)

    name = f"conv{axes}d"
    doc = f"PyTorch's `{name}`, of `[batch, channels, ...]` by `[filters, channels, ...]`."
    return _named(conv, name, doc)


def _conv_transpose(axes: int) -> Callable[..., Array]:
    def transposed(
        images: ArrayLike,
        weights: ArrayLike,
        /,
        *,
        stride: Lengths = 1,
        padding: Lengths = 0,
        output_padding: Lengths = 0,
        dilation: Lengths = 1,
        groups: int = 1,
    ) -> Array:
        layer = stride, padding, dilation, groups
        return _native.conv(axes, images, weights, layer, output_padding)

    name = f"conv_transpose{axes}d"
    doc = f"PyTorch's `{name}`, of `[batch, channels, ...]` by `[channels, filters, ...]`."
    return _named(transposed, name, doc)


conv1d, conv2d, conv3d = map(_conv, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_conv_transpose, (1, 2, 3))


def max_pool(
    images: ArrayLike,
    window: Lengths,
    /,
    *,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    spatial_axes: int = 2,
) -> Array:
    """The greatest value of each window over the last 1, 2 or 3 axes. By default they don't overlap."""
    stride = window if stride is None else stride
    return _native.max_pool(images, spatial_axes, window, stride, padding)


def mean_pool(
    images: ArrayLike,
    window: Lengths,
    /,
    *,
    stride: Lengths | None = None,
    padding: Lengths = 0,
    spatial_axes: int = 2,
) -> Array:
    """As `max_pool`, for the mean, in which padding doesn't count."""
    stride = window if stride is None else stride
    return _native.mean_pool(images, spatial_axes, window, stride, padding)


def resize(
    images: ArrayLike, shape: Lengths, /, method: Literal["linear", "nearest"] = "linear"
) -> Array:
    """The last axes, one for each length, resampled to `shape` as by PyTorch's `interpolate`."""
    return _native.resize(images, shape, method)


def upsample(x: ArrayLike, factors: Lengths, /) -> Array:
    """Each element so many times in a row, along the last axes: one for each factor."""
    return _native.upsample(x, factors)


def downsample(x: ArrayLike, factors: Lengths, /) -> Array:
    """The mean of each whole block of the last axes: one for each factor."""
    return _native.downsample(x, factors)
