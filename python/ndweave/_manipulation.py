"""Rearranging elements. As in NumPy, a result is a view wherever strides can express it."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _native
from ._errors import Unsupported
from ._native import Array, asarray
from ._types import ArrayLike, Axes, Lengths


def axes_of(axis: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the start, or all of them for `None`."""
    if axis is None:
        return tuple(range(ndim))
    return normalize_axis_tuple(tuple(_integers(axis)), ndim)


def _is_column_major(x: Array, order: str | None) -> bool:
    """Whether NumPy's `order` reads the first axis of `x` fastest."""
    if order in ("C", "c", None):
        return False
    if order in ("A", "a"):
        return x.T._is_contiguous() and not x._is_contiguous()
    if order not in ("F", "f"):
        raise Unsupported(f"the order is {order!r}")
    return True


def ravel(x: ArrayLike, /, order: str = "C") -> Array:
    """The elements as a vector, by default in row-major order. It is a view only if they are contiguous."""
    x = asarray(x)
    x = x.T if order != "C" and _is_column_major(x, order) else x
    return (
        x._reshape(-1, False)
        if x._is_contiguous()
        else _native.convert(x._reshape(-1, True), None, None)
    )


def along(x: ArrayLike, axis: int | None) -> tuple[ArrayLike, int]:
    """`x` and `axis`, where `None` stands for the elements in row-major order."""
    return (reshape(x, -1), 0) if axis is None else (x, axis)


def _integers(given: Any) -> list[int]:
    """One integer, or a sequence or an array of them."""
    is_many = isinstance(given, Sequence) or getattr(given, "ndim", 0) > 0
    return [operator.index(item) for item in (given if is_many else [given])]


def reshape(
    x: ArrayLike, /, shape: Lengths, order: str = "C", *, copy: bool | None = None
) -> Array:
    """The same elements, by default in row-major order, under another shape. One length may be -1."""
    x = asarray(x)
    if order != "C" and _is_column_major(x, order):
        return reshape(x.T, _integers(shape)[::-1], copy=copy).T
    result = x._reshape(shape, copy is None or bool(copy))
    return _native.convert(result, None, None) if copy else result


def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `k` is axis `axes[k]` of `x`. By default they are reversed."""
    return asarray(x).T if axes is None else asarray(x)._permute(axes)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    a = asarray(a)
    i, j = normalize_axis_index(axis1, a.ndim), normalize_axis_index(axis2, a.ndim)
    return a._permute([{i: j, j: i}.get(k, k) for k in range(a.ndim)])


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view of a diagonal of two axes, which becomes the last axis."""
    a = asarray(a)
    if a.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    return (
        a if (a.ndim, axis1, axis2) == (2, 0, 1) else moveaxis(a, (axis1, axis2), (-2, -1))
    )._diagonal(offset)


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
    if axis is None and x.ndim == 1:
        return x[::-1]
    axes = axes_of(axis, x.ndim)
    return x[(*(slice(None, None, -1 if k in axes else 1) for k in range(x.ndim)), ...)]


def fliplr(m: ArrayLike) -> Array:
    """A view with axis 1 reversed."""
    if (m := asarray(m)).ndim < 2:
        raise ValueError("Input must be >= 2-d.")
    return m[:, ::-1]


def flipud(m: ArrayLike) -> Array:
    """A view with axis 0 reversed."""
    if (m := asarray(m)).ndim < 1:
        raise ValueError("Input must be >= 1-d.")
    return m[::-1]


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view that is turned `k` quarters, from the first of two axes towards the second."""
    m = asarray(m)
    if len(axes) != 2:
        raise ValueError("len(axes) must be 2.")
    first, second = axes_of(axes, m.ndim)
    flips: list[Axes] = [(), second, (first, second), first]
    turned = flip(m, flips[operator.index(k) % 4])
    return swapaxes(turned, first, second) if k % 2 else turned


def _at_least(rank: int, keys: Sequence[Any]) -> Callable[..., Any]:
    def at_least(*arys: ArrayLike) -> Any:
        arrays = tuple(x[keys[x.ndim]] if x.ndim < rank else x for x in map(asarray, arys))
        return arrays[0] if len(arrays) == 1 else arrays

    at_least.__doc__ = f"Each array, or a view of it with {rank} axes if it has fewer."
    return at_least


atleast_1d = _at_least(1, [None])
atleast_2d = _at_least(2, [(None, None), None])
atleast_3d = _at_least(3, [(None, None, None), np.s_[None, :, None], np.s_[..., None]])


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The length of each axis."""
    return (a if isinstance(a, Array | np.ndarray) else asarray(a)).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, or of those along some axes."""
    lengths = shape(a)
    return math.prod(lengths[k] for k in axes_of(axis, len(lengths)))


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


def concat(arrays: Iterable[ArrayLike], axis: int) -> Array:
    return _native.join(arrays, axis, False)


def stacked(arrays: Iterable[ArrayLike], axis: int) -> Array:
    return _native.join(arrays, axis, True)


def counting(values: ArrayLike) -> Array:
    """Counts or indices. An empty list has no dtype of its own."""
    values = asarray(values)
    return asarray(values, dtype=int) if values.size == 0 else values


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Each entry of `axis`, or each element, so many times in a row."""
    x, axis = along(x, axis)
    return _native.repeat(x, counting(repeats), axis)


def tile(x: ArrayLike, repetitions: Lengths, /) -> Array:
    """Whole copies of `x`, so many along each of the last axes."""
    return _native.tile(x, repetitions)


def roll(x: ArrayLike, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """`x` moved on along axes, or in row-major order, with what falls off brought round."""
    x = asarray(x)
    if type(shift) is int and (type(axis) is int or (axis is None and x.ndim == 1)):
        return _native.roll(x, shift % max(x.size, 1), axis or 0)
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, axis=0), x.shape, copy=True)
    shifts, axes = _integers(shift), _integers(axis)
    [count] = broadcast_shapes((len(shifts),), (len(axes),))
    for k in range(count):
        x = _native.roll(x, shifts[k % len(shifts)], axes[k % len(axes)])
    return x if count else +x


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """The slices at `indices` of `axis`, or the elements at those row-major positions."""
    x, chosen = asarray(x), counting(indices)
    return x._take(asarray(chosen, int) if chosen.dtype.kind == "b" else chosen, axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """From each lane along `axis`, the elements at that lane of `indices`."""
    return asarray(x)._take_along_axis(indices, axis)


def with_length(x: Array, axis: int, length: int) -> tuple[int, ...]:
    """The shape of `x`, with another length along `axis`."""
    axis = normalize_axis_index(axis, x.ndim)
    return (*x.shape[:axis], length, *x.shape[axis + 1 :])


def as_strided(
    x: ArrayLike,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    *,
    writeable: bool = True,
) -> Array:
    """A view with this shape and these strides in bytes. It cannot reach beyond the array behind `x`."""
    if isinstance(x, np.ndarray):
        raise Unsupported("the strides are those of NumPy's memory")
    x = asarray(x)
    if strides is None and shape is not None and x._is_contiguous():
        strides = [math.prod(shape[k + 1 :]) * x.itemsize for k in range(len(shape))]
    strides = x.strides if strides is None else _integers(strides)
    if any(stride % x.itemsize for stride in strides):
        raise Unsupported("a stride is no whole number of elements")
    return x._strided(
        x.shape if shape is None else shape, [n // x.itemsize for n in strides], bool(writeable)
    )


def sliding_window_view(
    x: ArrayLike, window_shape: Lengths, axis: Axes = None, *, writeable: bool = False
) -> Array:
    """A view of every window of `window_shape` along `axis`, whose axes come last. By default it is read-only."""
    x, lengths = asarray(x), _integers(window_shape)
    axes = (
        range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    )
    if len(lengths) != len(axes):
        raise ValueError(
            f"Must provide matching length window_shape and axis; got {len(lengths)} and {len(axes)}"
        )
    outer, strides = [*x.shape], x.strides
    for k, length in zip(axes, lengths, strict=True):
        if not 0 <= length <= outer[k]:
            raise ValueError(f"a window of {length} doesn't fit axis {k} of shape {x.shape}")
        outer[k] -= length - 1
    return as_strided(
        x, [*outer, *lengths], [*strides, *(strides[k] for k in axes)], writeable=writeable
    )
