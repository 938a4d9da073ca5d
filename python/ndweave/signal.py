"""Convolution, pooling and resampling."""

from typing import Literal, TypeAlias

from . import _native
from ._native import Array
from ._types import ArrayLike, Axes, Lengths

__all__ = ["conv2d", "convolve", "correlate", "downsample", "max_pool", "mean_pool", "upsample"]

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


def conv2d(
    images: ArrayLike,
    weights: ArrayLike,
    /,
    *,
    stride: Lengths = 1,
    padding: Lengths = 0,
    dilation: Lengths = 1,
    groups: int = 1,
) -> Array:
    """PyTorch's `conv2d`, of `[batch, channels, height, width]` by `[filters, channels, rows, columns]`."""
    return _native.conv2d(images, weights, stride, padding, dilation, groups)


def max_pool(
    images: ArrayLike, window: Lengths, /, *, stride: Lengths | None = None, padding: Lengths = 0
) -> Array:
    """The greatest value of each window over the last two axes. By default they don't overlap."""
    return _native.max_pool(images, window, window if stride is None else stride, padding)


def mean_pool(
    images: ArrayLike, window: Lengths, /, *, stride: Lengths | None = None, padding: Lengths = 0
) -> Array:
    """As `max_pool`, for the mean, in which padding doesn't count."""
    return _native.mean_pool(images, window, window if stride is None else stride, padding)


def upsample(x: ArrayLike, factors: Lengths, /) -> Array:
    """Each element so many times in a row, along the last axes: one for each factor."""
    return _native.upsample(x, factors)


def downsample(x: ArrayLike, factors: Lengths, /) -> Array:
    """The mean of each whole block of the last axes: one for each factor."""
    return _native.downsample(x, factors)
