"""Sorting, searching and sets. NaN comes last, and equal elements keep their order."""

import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._elementwise import isnan
from ._errors import Unsupported
from ._manipulation import along, take
from ._native import Array, Operation, asarray
from ._types import ArrayLike

# A lane of up to so many elements is sorted sooner than it is partitioned.
QUICK_TO_SORT = 512


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _check_kind(kind: str | None, stable: bool | None) -> None:
    """Every sort is stable, so any of NumPy's algorithms will do."""
    if kind is not None and (
        stable is not None or kind not in ("quicksort", "mergesort", "heapsort", "stable")
    ):
        raise Unsupported(f"the kind is {kind!r}")


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> Array:
    """Each lane along `axis` in order, or all the elements for `None`. The sort is always stable."""
    _check_kind(kind, stable)
    return _native.sort(*along(x, axis), descending)


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> Array:
    """The positions from which `sort` takes its elements."""
    _check_kind(kind, stable)
    x = asarray(x)
    return _native.argsort(*along(x if x.ndim else x[None], axis), descending)


def _parted(
    a: ArrayLike,
    kth: Any,
    axis: int | None,
    by_one: Callable[..., Array],
    by_all: Callable[..., Array],
) -> Array:
    given, axis = along(a, axis)
    x, ranks = asarray(given), asarray(kth)
    length = x.shape[normalize_axis_index(axis, x.ndim)]
    if (
        ranks.dtype.kind not in "iu"
        or ranks.ndim > 1
        or not all(-length <= k < length for k in ranks.ravel().tolist())
    ):
        raise Unsupported("a rank is no integer in range")
    if ranks.size == 1 and length > QUICK_TO_SORT:
        return by_one(x, ranks.item() % length, axis)
    return by_all(x, axis, False)


def partition(a: ArrayLike, kth: Any, axis: int | None = -1) -> Array:
    """Each lane with the elements of these ranks where a sort puts them, and the lesser ones before them."""
    return _parted(a, kth, axis, _native.partition, _native.sort)


def argpartition(a: ArrayLike, kth: Any, axis: int | None = -1) -> Array:
    """The positions from which `partition` takes its elements."""
    return _parted(a, kth, axis, _native.argpartition, _native.argsort)


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The positions that sort by the last of `keys`, with ties decided by the one before, and so on."""
    arrays = [asarray(key) for key in keys]
    if not arrays or not arrays[0].ndim:
        raise Unsupported("there is nothing to sort")
    return _native.lexsort(arrays, axis)


def top_k(x: ArrayLike, k: int, /, *, axis: int = -1) -> TopKResult:
    """The `k` greatest values along `axis`, greatest first, and their positions."""
    return TopKResult(*_native.top_k(x, k, axis))


def bottom_k(x: ArrayLike, k: int, /, *, axis: int = -1) -> TopKResult:
    """The `k` least values along `axis`, least first, and their positions."""
    return TopKResult(*_native.bottom_k(x, k, axis))


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of `x2` would go in the vector `x1`, which is sorted, or is so by `sorter`."""
    if sorter is not None and asarray(sorter).shape != asarray(x1).shape:
        raise ValueError("the sorter must have the shape of the vector that it sorts")
    return _native.searchsorted(x1 if sorter is None else take(x1, sorter), x2, side)


def isin(
    x1: ArrayLike, x2: ArrayLike, /, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Whether each element of `x1` is among those of `x2`, or with `invert` is not."""
    device = x2.device if isinstance(x2, Array) and not isinstance(x1, Array) else None
    found = _native.isin(asarray(x1, device=device), x2)
    return asarray(~found if invert else found)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, always sorted, and any parts of `unique_all` that are asked for."""
    x, wanted = asarray(ar), [True, return_index, return_inverse, return_counts]
    if axis is not None and not (x.ndim == 1 and operator.index(axis) in (0, -1)):
        found = _native.unique_along(x, axis)
    else:
        found = _native.unique_all(x) if any(wanted[1:]) else [_native.unique_values(x)]
        if equal_nan and x.dtype.kind in "fc" and len(found[0]) > 1 and isnan(found[0][-2]):
            found = _with_one_nan(*found)
    results = tuple(part for part, is_wanted in zip(found, wanted, strict=False) if is_wanted)
    return results if len(results) > 1 else results[0]


def _with_one_nan(values: Array, *rest: Array) -> list[Array]:
    count = int(_native.count_nonzero(~isnan(values))) + 1
    if not rest:
        return [+values[:count]]
    indices, inverse, counts = rest
    counts[count - 1] = _native.sum(counts[count - 1 :])
    return [
        +values[:count],
        +indices[:count],
        asarray(Operation("minimum")(inverse, count - 1)),
        +counts[:count],
    ]


def _of_sets(native: Callable[[ArrayLike, ArrayLike], Array], doc: str) -> Callable[..., Array]:
    def function(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
        return native(ar1, ar2)

    function.__doc__ = doc
    return function


intersect1d = _of_sets(_native.intersect1d, "The values that are in both arrays, sorted.")
setxor1d = _of_sets(_native.setxor1d, "The values that are in just one of two arrays, sorted.")


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of `ar1` that are not in `ar2`: sorted, or with `assume_unique` in their own order."""
    return asarray(ar1)[~isin(ar1, ar2)] if assume_unique else _native.setdiff1d(ar1, ar2)


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, sorted. Every NaN is distinct."""
    return _native.unique_values(x)


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """`unique_values`, where each first is, which of them each element is, and their counts."""
    return UniqueAllResult(*_native.unique_all(x))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """`unique_values`, and how often each occurs."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """`unique_values`, and which of them each element is."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)
