"""Rearranging elements. As in NumPy, a result is a view wherever strides can express it."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _native
from ._conversion import asarray
from ._native import Array
from ._types import ArrayLike, Axes, Lengths


def axes_of(axis: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the start, or all of them for `None`."""
    if axis is None:
        return tuple(range(ndim))
    return normalize_axis_tuple(tuple(_integers(axis)), ndim)


def ravel(x: ArrayLike, /) -> Array:
    """The elements as a vector, in row-major order. It is a view only if they are contiguous."""
    x = asarray(x)
    return reshape(x, -1, copy=None if x._is_contiguous() else True)


def along(x: ArrayLike, axis: int | None) -> tuple[ArrayLike, int]:
    """`x` and `axis`, where `None` stands for the elements in row-major order."""
    return (reshape(x, -1), 0) if axis is None else (x, axis)


def _integers(given: Any) -> list[int]:
    """One integer, or a sequence or an array of them."""
    is_many = isinstance(given, Sequence) or getattr(given, "ndim", 0) > 0
    return [operator.index(item) for item in (given if is_many else [given])]


def reshape(x: ArrayLike, /, shape: Lengths, *, copy: bool | None = None) -> Array:
    """The same elements, in row-major order, under another shape. One length may be -1."""
    result = asarray(x)._reshape(shape, copy is None or bool(copy))
    return _native.convert(result, None, None) if copy else result


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """A view whose axis `k` is axis `axes[k]` of `x`."""
    return asarray(x)._permute(axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    x = asarray(x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: shape {x.shape} has no two axes to swap")
    return x._permute((*range(x.ndim - 2), -1, -2))


def moveaxis(
    x: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int], /
) -> Array:
    """A view with some axes in new places, and the others in their old order."""
    x = asarray(x)
    sources, places = (axes_of(_integers(axes), x.ndim) for axes in (source, destination))
    if len(sources) != len(places):
        raise ValueError(f"moveaxis: {len(sources)} axes cannot go to {len(places)} places")
    moved = dict(zip(places, sources, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in sources)
    return x._permute([moved[k] if k in moved else next(others) for k in range(x.ndim)])


def expand_dims(x: ArrayLike, /, axis: int | Sequence[int] = 0) -> Array:
    """A view with axes of length 1 at these places."""
    x, places = asarray(x), _integers(axis)
    ndim = x.ndim + len(places)
    new = axes_of(places, ndim)
    return x[(*(None if k in new else slice(None) for k in range(ndim)), ...)]


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view without these axes, which must have length 1. `None` drops all that have."""
    x = asarray(x)
    shape, axes = x.shape, axes_of(axis, x.ndim)
    if axis is not None and any(shape[k] != 1 for k in axes):
        raise ValueError(f"squeeze: axis {axis} of shape {shape} is not of length 1")
    return x[(*(0 if n == 1 and k in axes else slice(None) for k, n in enumerate(shape)), ...)]


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view with these axes, or all, reversed."""
    x = asarray(x)
    axes = axes_of(axis, x.ndim)
    return x[(*(slice(None, None, -1 if k in axes else 1) for k in range(x.ndim)), ...)]


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along `axis`."""
    return tuple(moveaxis(x, axis, 0))


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape to which all of these broadcast."""
    return np.broadcast_shapes(*shapes)


def broadcast_to(x: ArrayLike, /, shape: Lengths) -> Array:
    """A view of `x` stretched to `shape`. It is read-only if it repeats an element."""
    return asarray(x)._broadcast(shape)


def broadcast_like(x: ArrayLike, other: ArrayLike, /) -> Array:
    """`broadcast_to` the shape of `other`."""
    return broadcast_to(x, asarray(other).shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Each array, stretched to the shape of them all."""
    converted = [asarray(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(x._broadcast(shape) for x in converted)


def concat(arrays: Sequence[ArrayLike], /, axis: int | None = 0) -> Array:
    """The arrays joined along `axis`, or flattened and joined for `None`."""
    if axis is None:
        return _native.concat((reshape(x, -1) for x in arrays), 0)
    return _native.concat(arrays, axis)


def stack(arrays: Sequence[ArrayLike], /, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return _native.stack(arrays, axis)


def _counting(values: ArrayLike) -> Array:
    """Counts or indices. An empty list has no dtype of its own."""
    values = asarray(values)
    return asarray(values, dtype=int) if values.size == 0 else values


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Each entry of `axis`, or each element, so many times in a row."""
    x, axis = along(x, axis)
    return _native.repeat(x, _counting(repeats), axis)


def tile(x: ArrayLike, repetitions: Lengths, /) -> Array:
    """Whole copies of `x`, so many along each of the last axes."""
    return _native.tile(x, repetitions)


def roll(x: ArrayLike, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """`x` moved on along axes, or in row-major order, with what falls off brought round."""
    x = asarray(x)
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, axis=0), x.shape, copy=True)
    shifts, axes = _integers(shift), _integers(axis)
    [count] = broadcast_shapes((len(shifts),), (len(axes),))
    for k in range(count):
        x = _native.roll(x, shifts[k % len(shifts)], axes[k % len(axes)])
    return x if count else +x


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """The slices at `indices` of `axis`, or the elements at those row-major positions."""
    return asarray(x)._take(_counting(indices), axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """From each lane along `axis`, the elements at that lane of `indices`."""
    return asarray(x)._take_along_axis(indices, axis)


def with_length(x: Array, axis: int, length: int) -> tuple[int, ...]:
    """The shape of `x`, with another length along `axis`."""
    axis = normalize_axis_index(axis, x.ndim)
    return (*x.shape[:axis], length, *x.shape[axis + 1 :])
