"""Joining arrays, splitting them, and adding or removing slices."""

import operator
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._creation import arange
from ._errors import Unsupported
from ._indices import flatnonzero
from ._manipulation import (
    along,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    concat,
    counting,
    moveaxis,
    reshape,
)
from ._native import Array, asarray
from ._types import ArrayLike, DTypeLike


def _as(arrays: Any, dtype: DTypeLike | None) -> Any:
    """The `arrays` as `dtype`, if there is one and that loses no kind."""
    if not hasattr(arrays, "__getitem__"):
        raise TypeError("the arrays to join must be in a sequence, such as a list")
    if dtype is None:
        return arrays
    parts = [asarray(x) for x in arrays]
    if not all(np.can_cast(x.dtype, dtype, "same_kind") for x in parts):  # type: ignore[arg-type]
        raise Unsupported("a cast would lose a kind")
    return [asarray(x, dtype) for x in parts]


def concatenate(
    arrays: Sequence[ArrayLike], /, axis: int | None = 0, *, dtype: DTypeLike | None = None
) -> Array:
    """The arrays joined along `axis`, or flattened and joined for `None`."""
    if axis is None:
        return concat((reshape(x, -1) for x in _as(arrays, dtype)), 0)
    return _native.join(
        arrays if dtype is None and type(arrays) in (list, tuple) else _as(arrays, dtype),
        axis,
        False,
    )


def stack(arrays: Sequence[ArrayLike], axis: int = 0, *, dtype: DTypeLike | None = None) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return _native.join(_as(arrays, dtype), axis, True)


def hstack(tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None) -> Array:
    """The arrays joined along axis 1, or vectors end to end."""
    arrays = [atleast_1d(x) for x in _as(tup, dtype)]
    return concat(arrays, int(bool(arrays) and arrays[0].ndim > 1))


def vstack(tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None) -> Array:
    """The arrays joined along axis 0, where a vector is a row."""
    return concat([*map(atleast_2d, _as(tup, dtype))], 0)


def dstack(tup: Sequence[ArrayLike]) -> Array:
    """The arrays joined along axis 2."""
    return concat(map(atleast_3d, _as(tup, None)), 2)


def column_stack(tup: Sequence[ArrayLike]) -> Array:
    """The arrays joined along axis 1, where a vector is a column."""
    return concat((x if x.ndim > 1 else atleast_2d(x).T for x in map(asarray, _as(tup, None))), 1)


def block(arrays: Any) -> Array:
    """One array from nested lists of blocks. The innermost lists are joined along the last axis."""

    def leaves(item: Any, depth: int) -> list[tuple[int, Array]]:
        if isinstance(item, tuple) or depth > 64 or (type(item) is list and not item):
            raise Unsupported("the blocks are not in lists")
        return (
            [x for inner in item for x in leaves(inner, depth + 1)]
            if type(item) is list
            else [(depth, asarray(item))]
        )

    found = leaves(arrays, 0)
    (depth, *others), blocks = {depth for depth, _ in found}, (x for _, x in found)
    if others:
        raise Unsupported("the lists differ in depth")
    rank = max(depth, *(x.ndim for _, x in found))

    def joined(item: Any, axis: int) -> Array:
        if axis == 0:
            return _native.array(next(blocks), copy=None if depth else True, ndmin=rank)
        return concat([joined(inner, axis + 1) for inner in item], axis)

    return joined(arrays, -depth)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`values` after `arr` along `axis`, or with both flattened."""
    return concatenate((arr, values), axis)


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of the parts between some indices of `axis`, or of so many parts that are nearly equal."""
    x = asarray(ary)
    length = x.shape[axis]
    if np.ndim(indices_or_sections):
        bounds = [0, *map(operator.index, indices_or_sections), length]
    elif (count := int(indices_or_sections)) > 0:
        each, longer = divmod(length, count)
        bounds = [0, *accumulate([each + 1] * longer + [each] * (count - longer))]
    else:
        raise ValueError("number sections must be larger than 0.")
    before = [slice(None)] * normalize_axis_index(axis, x.ndim)
    return [x[(*before, slice(*ends))] for ends in pairwise(bounds)]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As `array_split`, where a number of parts must divide the axis."""
    if not np.ndim(indices_or_sections) and asarray(ary).shape[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def _splitting(name: str, rank: int, axis: int) -> Callable[[ArrayLike, Any], list[Array]]:
    def parts(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
        if (x := asarray(ary)).ndim < rank:
            raise ValueError(f"{name} only works on arrays of {rank} or more dimensions")
        return split(x, indices_or_sections, min(axis, x.ndim - 1))

    parts.__doc__ = f"`split` along axis {axis}."
    return parts


hsplit, vsplit, dsplit = (
    _splitting("hsplit", 1, 1),
    _splitting("vsplit", 2, 0),
    _splitting("dsplit", 3, 2),
)


def _chosen(obj: Any, x: Array, axis: int) -> Array:
    """The indices of a slice, a mask or some integers."""
    length = x.shape[normalize_axis_index(axis, x.ndim)]
    if isinstance(obj, slice):
        return arange(*obj.indices(length), device=x.device)
    indices = asarray(obj if hasattr(obj, "dtype") else counting(obj), device=x.device)
    if indices.dtype.kind == "b" and indices.shape == (length,):
        return flatnonzero(indices)
    if indices.dtype.kind not in "iu":
        raise Unsupported("the indices are no integers")
    return indices


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """`arr` without the slices at some indices of `axis`, or flattened and without those elements."""
    x, axis = along(arr, axis)
    return _native.delete(x, _chosen(obj, asarray(x), axis), axis)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """`arr` with `values` before some indices of `axis`, or flattened and with them."""
    given, axis = along(arr, axis)
    x = asarray(given)
    indices, new = (
        _chosen(obj, x, axis),
        _native.array(values, x.dtype, copy=None, ndmin=x.ndim, device=x.device),
    )
    if indices.ndim > 1:
        raise ValueError("index array argument obj to insert must be one dimensional or scalar")
    return _native.insert(x, indices, new if indices.ndim else moveaxis(new, 0, axis), axis)


def pad(
    array: ArrayLike, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None
) -> Array:
    """`array` with more elements on each side of each axis: a constant, or by the `mode` its own."""
    x = asarray(array)
    widths = np.asarray(pad_width)
    if widths.dtype.kind != "i" or not x.ndim or (widths < 0).any():
        raise Unsupported("the widths are not pairs of counts")
    pairs = [(before, after) for before, after in np.broadcast_to(widths, (x.ndim, 2)).tolist()]
    if mode in ("edge", "reflect", "symmetric", "wrap") and constant_values is None:
        return _native.extend(x, pairs, mode)
    if mode != "constant" or (constant_values is not None and np.ndim(constant_values)):
        raise Unsupported(f"the mode is {mode!r}, or has options")
    return _native.pad(x, pairs, False if constant_values is None else constant_values)
