"""Arrays of indices, grids, and writing by index."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._creation import arange, linspace, meshgrid, tri
from ._dtypes import result_type
from ._elementwise import held, settled
from ._errors import Unsupported
from ._fallback import in_numpy
from ._manipulation import concat, counting, ravel, stacked, take, with_length
from ._native import Array, asarray, select
from ._types import ArrayLike, DTypeLike, Lengths


def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """For each axis of a grid, every point's index along it."""
    grids = meshgrid(*(arange(n, dtype=dtype) for n in dimensions), sparse=sparse, indexing="ij")
    return grids if sparse else stacked(grids, 0) if grids else _native.empty(0, dtype)


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    """What `function` makes of the `indices` of `shape`, one argument for each axis."""
    if "like" in kwargs:
        raise Unsupported("another library is to make the indices")
    return function(*meshgrid(*(arange(n, dtype=dtype) for n in shape), indexing="ij"), **kwargs)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Each vector of indices or mask along an axis of its own, so that together they choose a block."""
    lists = [counting(x) for x in args]
    if any(x.ndim != 1 for x in lists):
        raise ValueError("Cross index must be 1 dimensional")
    return meshgrid(
        *(flatnonzero(x) if x.dtype.kind == "b" else x for x in lists), sparse=True, indexing="ij"
    )


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """The indices of the elements that are true or not zero: a vector for each axis."""
    return tuple(_native.nonzero(x))


def flatnonzero(a: ArrayLike) -> Array:
    """The row-major positions of the elements that are true or not zero."""
    return _native.nonzero(ravel(a))[0]


def argwhere(a: ArrayLike) -> Array:
    """A row of indices for each element that is true or not zero."""
    a = asarray(a)
    return _native.argwhere(a) if a.ndim else _native.argwhere(a[None])[:, :0]


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return (arange(n),) * ndim


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The indices on and below diagonal `k` of a matrix."""
    return nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The indices on and above diagonal `k` of a matrix."""
    return nonzero(~tri(n, m, k - 1, bool))


def _matrix_shape(arr: ArrayLike) -> tuple[int, ...]:
    if len(shape := asarray(arr).shape) != 2:
        raise ValueError("input array must be 2-d")
    return shape


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for the shape of `arr`."""
    rows, columns = _matrix_shape(arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for the shape of `arr`."""
    rows, columns = _matrix_shape(arr)
    return triu_indices(rows, k, columns)


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for the shape of `arr`."""
    if len(shape := asarray(arr).shape) < 2 or len(set(shape)) > 1:
        raise ValueError(f"shape {shape} has no main diagonal")
    return diag_indices(shape[0], len(shape))


def unravel_index(indices: ArrayLike, shape: Lengths) -> tuple[Array, ...]:
    """For positions in the row-major order of `shape`, the indices along each axis."""
    if isinstance(shape, Sequence) and not shape:
        raise Unsupported("the shape has no axes")
    return tuple(map(settled, _native.unravel_index(indices, shape)))


def ravel_multi_index(multi_index: Sequence[ArrayLike], dims: Lengths) -> Array:
    """The positions in the row-major order of `dims` that have these indices along each axis."""
    return _native.ravel_multi_index([*multi_index], dims)


def _target(a: Any) -> Array:
    if type(a) is not Array:
        raise Unsupported("the array to write to is another library's")
    return a


def fill_diagonal(a: Array, val: ArrayLike) -> None:
    """Overwrites the main diagonal of a matrix."""
    if _target(a).ndim != 2 or (values := held(val)).size not in (1, min(a.shape)):
        raise Unsupported("the values would be repeated")
    a._diagonal(0)[...] = ravel(values) if values.ndim else val


def copyto(dst: Array, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Overwrites `dst` with `src`, where the mask is true."""
    target: Any = _target(dst).dtype
    own: Any = result_type(dst, src) if type(src) in (int, float, complex) else held(src).dtype
    if held(where).dtype.kind != "b" or (own != target and not np.can_cast(own, target, casting)):
        raise Unsupported("the dtypes don't suit")
    dst[...] = src if where is True else select(where, asarray(src, dst.dtype), dst)


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int) -> None:
    """Writes `values` where `take_along_axis` would read."""
    chosen = asarray(indices)
    if chosen.ndim != _target(arr).ndim or chosen.dtype.kind not in "iu":
        raise Unsupported("the indices don't suit")
    key = [
        *meshgrid(
            *(arange(n, device=arr.device) for n in with_length(arr, axis, 1)),
            sparse=True,
            indexing="ij",
        )
    ]
    key[axis] = chosen
    arr[tuple(key)] = values


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None) -> Array:
    """The slices along `axis`, or the elements, for which a vector is true."""
    if asarray(condition).ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return take(a, flatnonzero(condition), axis)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements for which `condition` is true, in row-major order."""
    return take(arr, flatnonzero(condition))


def _stepped(span: slice) -> Array:
    """The numbers of a slice. An imaginary step is their count, and then includes the stop."""
    if any(getattr(x, "itemsize", 8) != 8 for x in (span.start, span.stop, span.step)):
        raise Unsupported("the slice has a dtype of its own")
    start = 0 if span.start is None else span.start
    if isinstance(span.step, complex):
        return linspace(start, span.stop, int(abs(span.step)))  # type: ignore[no-any-return]
    return arange(start, span.stop, span.step)


class _Indexed:
    """Makes an array of what is in its brackets. What `_make` refuses is left to NumPy's object of that name."""

    def __init__(self, name: str, make: Callable[[Any], Any]) -> None:
        self._name, self._make = name, make

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._make(key)
        except TypeError:
            pass
        return in_numpy(self._name, getattr(np, self._name).__getitem__, [key], {})


def _grid(key: Any, sparse: bool) -> Any:
    if isinstance(key, slice):
        return _stepped(key)
    if not all(isinstance(span, slice) and span.stop is not None for span in key):
        raise Unsupported("a grid takes slices")
    vectors = [_stepped(span) for span in key]
    grids = meshgrid(
        *(asarray(x, result_type(*vectors)) for x in vectors), sparse=sparse, indexing="ij"
    )
    return grids if sparse else stacked(grids, 0)


def _joined(key: Any, as_columns: bool) -> Array:
    items = key if isinstance(key, tuple) else (key,)
    parts = [
        _stepped(x)
        if isinstance(x, slice)
        else x
        if type(x) in (int, float, complex)
        else asarray(x)
        for x in items
    ]
    arrays = [_native.array(x, result_type(*parts), copy=None, ndmin=1) for x in parts]
    if as_columns:
        return concat([x[:, None] if x.ndim == 1 else x for x in arrays], -1)
    return concat(arrays, 0)


mgrid = _Indexed("mgrid", lambda key: _grid(key, False))
ogrid = _Indexed("ogrid", lambda key: _grid(key, True))
r_ = _Indexed("r_", lambda key: _joined(key, False))
c_ = _Indexed("c_", lambda key: _joined(key, True))


class Flat:
    """An array's elements in row-major order, to iterate over, read and write."""

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> "Flat":
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the next element."""
        return self._indices(self.index)

    def _indices(self, position: int) -> tuple[int, ...]:
        shape = self.base.shape
        return tuple(position // math.prod(shape[k + 1 :]) % shape[k] for k in range(len(shape)))

    def _key(self, key: Any) -> Any:
        if type(key) is int:
            return self._indices(range(len(self))[key])
        chosen = (
            arange(*key.indices(len(self))) if isinstance(key, slice) else arange(len(self))[key]
        )
        return unravel_index(chosen, self.base.shape or 1)

    def __getitem__(self, key: Any) -> Array:
        return (self.base if self.base.ndim or type(key) is int else self.base[None])[
            self._key(key)
        ]

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """The values are repeated, or cut, to as many as the key chooses."""
        if type(key) is int:
            self.base[self._key(key)] = values
        elif (given := ravel(asarray(values, self.base.dtype))).size:
            chosen = self._key(key)
            turns = arange(chosen[0].size).reshape(chosen[0].shape) % given.size
            (self.base if self.base.ndim else self.base[None])[chosen] = given[turns]

    def copy(self) -> Array:
        """The elements as a new vector."""
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.copy(), dtype)

    __hash__ = None  # type: ignore[assignment]


def _of_the_elements(name: str) -> Callable[[Flat, Any], Any]:
    return lambda self, other: getattr(self.copy(), name)(other)


for _name in (
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "radd",
    "rsub",
    "rmul",
    "rtruediv",
    "add",
    "sub",
    "mul",
    "truediv",
):
    setattr(Flat, f"__{_name}__", _of_the_elements(f"__{_name}__"))
