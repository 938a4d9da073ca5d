"""The classes of sparse matrices, which follow SciPy's sparse arrays."""

from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np

from . import _native
from ._native import Array, Pattern, asarray
from ._sparse_input import Pair, is_scipys, pair_of, transposed, two_lengths
from ._types import ArrayLike, Axes, Device, DType, DTypeLike


class _Compressed:
    format: ClassVar[str]
    ndim = 2
    # Arrays then leave their operators to ours.
    __array_ufunc__ = None
    __array_priority__ = 100.0
    __slots__ = ("_data", "_pattern")
    _pattern: Pattern
    _data: Array

    def __init__(
        self, arg1: Any, shape: Any = None, dtype: DTypeLike | None = None, copy: bool = False
    ) -> None:
        by_columns = self.format == "csc"
        pair = (
            arg1._pair if isinstance(arg1, _Compressed) else pair_of(arg1, shape, dtype, by_columns)
        )
        if shape is not None and two_lengths(shape) != pair[0].shape:
            raise ValueError(f"the matrix has shape {pair[0].shape}, not {shape}")
        self._pattern, values = _native.sparse_to_order(pair, by_columns)
        self._data = asarray(values, dtype=dtype)

    @property
    def _pair(self) -> Pair:
        return self._pattern, self._data

    @property
    def data(self) -> Array:
        """The value of each entry. It can be written to, or replaced."""
        return self._data

    @data.setter
    def data(self, values: ArrayLike) -> None:
        self._data = self.with_data(values)._data

    @property
    def indices(self) -> Array:
        return _read_only(self._pattern.indices)

    @property
    def indptr(self) -> Array:
        return _read_only(self._pattern.pointers)

    @property
    def shape(self) -> tuple[int, int]:
        return self._pattern.shape

    @property
    def nnz(self) -> int:
        return self._data.size

    @property
    def dtype(self) -> DType:
        return self._data.dtype

    @property
    def device(self) -> str:
        return self._data.device

    @property
    def T(self) -> "Sparse":
        """The transpose, which shares `data`."""
        return wrap(transposed(self._pair))

    def transpose(self) -> "Sparse":
        return self.T

    def with_data(self, values: ArrayLike) -> "Sparse":
        """The matrix with the same entries, whose `data` is `values` itself if that is our array."""
        data = asarray(values)
        if data.shape != (self.nnz,):
            raise ValueError(
                f"the matrix has {self.nnz} entries, but the data has shape {data.shape}"
            )
        return wrap((self._pattern, data))

    def copy(self) -> "Sparse":
        return self.with_data(self._data.copy())

    def astype(self, dtype: DTypeLike) -> "Sparse":
        return self.with_data(self._data.astype(dtype))

    def conj(self) -> "Sparse":
        return self.with_data(self._data.conj().copy())

    def to_device(self, device: Device) -> "Sparse":
        return wrap(_native.sparse_to_device(self._pair, device))

    def tocsr(self) -> "csr_array":
        return csr_array(self)

    def tocsc(self) -> "csc_array":
        return csc_array(self)

    def toarray(self) -> Array:
        return _native.sparse_to_dense(self._pair)

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy, as SciPy's class of this name."""
        parts = tuple(np.array(x.to_device("cpu")) for x in (self.data, self.indices, self.indptr))
        return getattr(import_module("scipy.sparse"), type(self).__name__)(parts, shape=self.shape)

    def nonzero(self) -> tuple[Array, ...]:
        return tuple(_native.sparse_coordinates(_native.sparse_without_zeros(self.tocsr()._pair)))

    def eliminate_zeros(self) -> None:
        self._pattern, self._data = _native.sparse_without_zeros(self._pair)

    def diagonal(self) -> Array:
        return _native.sparse_diagonal(self._pair)

    def sum(self, axis: Axes = None, dtype: DTypeLike | None = None, out: None = None) -> Array:
        if out is not None:
            raise TypeError("the sum of a sparse matrix takes no `out`")
        total = _native.sparse_sum((self if dtype is None else self.astype(dtype))._pair, axis)
        return total if dtype is None else total.astype(dtype)

    def mean(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Array:
        """It is summed in double precision."""
        total = self.sum(axis, np.complex128 if self.dtype.kind == "c" else np.float64, out)
        count = self.shape[0] * self.shape[1] if axis is None else self.shape[axis]
        usual = np.float64 if self.dtype.kind in "biu" else self.dtype
        return (total / count).astype(usual if dtype is None else dtype)

    def __getitem__(self, key: Any) -> Any:
        """Rows, columns or elements. A single row or column is still a matrix."""
        keys = key if isinstance(key, tuple) else (key, slice(None))
        if len(keys) != 2 or any(x is None or x is Ellipsis for x in keys):
            raise IndexError(
                "a sparse matrix takes one or two integers, slices or vectors as its key"
            )
        rows, columns = map(_positions, keys, self.shape)
        if rows is None or columns is None or any(isinstance(x, slice) for x in keys):
            pair = self.copy()._pair if rows is None else _native.sparse_take_rows(self._pair, rows)
            if columns is not None:
                pair = transposed(_native.sparse_take_rows(transposed(pair), columns))
            return wrap(pair)
        if rows.shape[1:] == (1,) and (columns.ndim == 1 or columns.shape[:-1] == (1,)):
            return self[rows.ravel()][:, columns.ravel()]
        return _native.sparse_take_points(self._pair, rows, columns)

    def __matmul__(self, other: Any) -> Any:
        if pair := _pair_if_sparse(other):
            return wrap(_native.sparse_times_sparse(self._pair, pair))
        return _native.sparse_times_dense(self._pair, other)

    def __rmatmul__(self, other: Any) -> Any:
        if pair := _pair_if_sparse(other):
            return wrap(pair) @ self
        return _native.dense_times_sparse(other, self._pair)

    # SciPy's `aslinearoperator` calls the last three.
    dot = matvec = __matmul__

    def rmatvec(self, x: ArrayLike) -> Any:
        """The conjugate transpose times `x`."""
        return (self.conj() if self.dtype.kind == "c" else self).T @ x

    rmatmat = rmatvec

    def __add__(self, other: Any) -> Any:
        if pair := _pair_if_sparse(other):
            return wrap(_native.sparse_add(self._pair, pair))
        return self.copy() if _is_zero(other) else self.toarray() + other

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if pair := _pair_if_sparse(other):
            return wrap(_native.sparse_subtract(self._pair, pair))
        return self.copy() if _is_zero(other) else self.toarray() - other

    def __rsub__(self, other: Any) -> Any:
        if pair := _pair_if_sparse(other):
            return wrap(pair) - self
        return -self if _is_zero(other) else other - self.toarray()

    def __mul__(self, other: Any) -> "Sparse":
        """The element-wise product, at the entries alone."""
        if pair := _pair_if_sparse(other):
            return wrap(_native.sparse_multiply(self._pair, pair))
        return wrap(_native.sparse_scale(self._pair, other))

    multiply = __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Sparse":
        if _pair_if_sparse(other):
            raise TypeError("a quotient of sparse matrices is dense: call `toarray` on both")
        return wrap(_native.sparse_divide(self._pair, other))

    def __pow__(self, exponent: float) -> "Sparse":
        if not exponent > 0:
            raise ValueError(f"a power of {exponent} would not leave the zeros as they are")
        return self.with_data(self._data**exponent)

    def __neg__(self) -> "Sparse":
        return self.with_data(-self._data)

    def __abs__(self) -> "Sparse":
        return self.with_data(abs(self._data))

    def __eq__(self, other: object) -> bool:
        raise TypeError("sparse matrices have no comparisons: subtract them, or call `toarray`")

    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> bool:
        raise ValueError("a sparse matrix is neither true nor false: look at `nnz`")

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), ((self._data, self._pattern.indices, self._pattern.pointers), self.shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.dtype}, with shape {self.shape} and {self.nnz} entries>"


class csr_array(_Compressed):
    """A sparse matrix, compressed by rows.

    It is made from a dense or a sparse matrix, ours or SciPy's, from a shape, from `(data, (rows, columns))`, or from
    `(data, indices, indptr)`. Entries at one place are added. It never shares memory with those.
    """

    __module__ = "ndweave.sparse"
    __slots__ = ()
    format = "csr"


class csc_array(_Compressed):
    """As `csr_array`, compressed by columns. A transpose turns one into the other."""

    __module__ = "ndweave.sparse"
    __slots__ = ()
    format = "csc"


Sparse = csr_array | csc_array


def wrap(pair: Pair) -> Sparse:
    kind: Any = csc_array if pair[0].by_columns else csr_array
    matrix: Sparse = kind.__new__(kind)
    matrix._pattern, matrix._data = pair
    return matrix


def as_pair(x: Any) -> Pair:
    return _pair_if_sparse(x) or csr_array(x)._pair


def _pair_if_sparse(x: object) -> Pair | None:
    if isinstance(x, _Compressed):
        return x._pair
    return pair_of(x, None, None, False) if is_scipys(x) else None


def _read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def _is_zero(x: Any) -> bool:
    """Whether `x` is the number 0. Any other number is refused, as in SciPy."""
    if asarray(x).ndim:
        return False
    if x != 0:
        raise NotImplementedError(
            "adding a number would make the matrix dense: call `toarray` first"
        )
    return True


def _positions(key: Any, length: int) -> Array | None:
    """What a key selects along an axis of this `length`, unless that is all of it."""
    if isinstance(key, slice):
        return None if key == slice(None) else asarray(np.arange(*key.indices(length)))
    positions = asarray(key)
    if positions.dtype.kind != "b":
        return positions if positions.size else positions.astype(np.int64)
    if positions.shape != (length,):
        raise IndexError(
            f"a mask of shape {positions.shape} does not suit an axis of length {length}"
        )
    return _native.nonzero(positions)[0]
