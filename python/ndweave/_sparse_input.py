"""Making a sparse matrix from whatever SciPy's constructors take."""

import operator
import sys
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._native import Array, Pattern, asarray
from ._types import DTypeLike

# A sparse matrix as the extension takes it: where its entries are, and their values.
Pair: TypeAlias = tuple[Pattern, Array]


def is_scipys(x: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(x))


def transposed(pair: Pair) -> Pair:
    return pair[0].t(), pair[1]


def two_lengths(shape: Any) -> tuple[int, int]:
    lengths = [operator.index(length) for length in shape]
    if len(lengths) != 2 or not all(0 <= length <= sys.maxsize for length in lengths):
        raise ValueError(f"a sparse matrix has two axes, with lengths from 0, not shape {shape}")
    return lengths[0], lengths[1]


def integers(indices: Any) -> Array:
    """Whole floats pass, as a table of edges that was read from text has them."""
    given = asarray(indices)
    if given.dtype.kind != "f":
        return given
    whole = asarray(given, dtype=np.int64)
    if not (whole == given).all():
        entry = int((whole != given).argmax())
        raise ValueError(f"entry {entry} has the index {given.flat[entry]}, which is no integer")
    return whole


def pair_of(source: Any, shape: Any, dtype: DTypeLike | None, by_columns: bool) -> Pair:
    """The matrix that `source` stands for. `by_columns` says how to read pointers."""
    if is_scipys(source):
        shape = two_lengths(source.shape)
        if source.format in ("csr", "csc"):
            # What follows the last pointer is spare room.
            count = source.indptr[-1]
            parts = source.data[:count], source.indices[:count], source.indptr
            return pair_of(parts, shape, dtype, source.format == "csc")
        entries = source.tocoo()
        return pair_of((entries.data, (entries.row, entries.col)), shape, dtype, by_columns)
    if not isinstance(source, tuple):
        return _native.sparse_from_dense(asarray(source, dtype=dtype))
    if all(isinstance(x, int | np.integer) or getattr(x, "ndim", 1) == 0 for x in source):
        none = _native.zeros(0, np.int32)
        return pair_of((_native.zeros(0, dtype), (none, none)), source, dtype, by_columns)

    if len(source) not in (2, 3):
        raise ValueError("a tuple is a shape, (data, (rows, columns)) or (data, indices, indptr)")
    values = asarray(source[0], dtype=dtype)
    if len(source) == 2:
        rows, columns = map(integers, source[1])
        shape = (_extent(rows), _extent(columns)) if shape is None else two_lengths(shape)
        if by_columns:
            return transposed(_native.sparse_from_coo(values, columns, rows, shape[::-1]))
        return _native.sparse_from_coo(values, rows, columns, shape)
    indices, pointers = map(integers, source[1:])
    if shape is None:
        lengths = max(pointers.size - 1, 0), _extent(indices)
    else:
        lengths = two_lengths(shape[::-1] if by_columns else shape)
    pair = _native.sparse_from_csr(values, indices, pointers, lengths)
    return transposed(pair) if by_columns else pair


def _extent(indices: Array) -> int:
    if not indices.size:
        raise ValueError("with no entries to tell it by, a sparse matrix needs `shape`")
    return max(int(indices.max()) + 1, 0)
