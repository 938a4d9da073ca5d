"""Sparse matrices, their files and systems of equations, under SciPy's names."""

import operator
import warnings
from os import fspath
from typing import Any

import numpy as np

from . import _native
from ._native import Array, asarray
from ._sparse_array import Sparse, as_pair, csc_array, csr_array, wrap
from ._sparse_input import two_lengths
from ._types import ArrayLike, Device, DTypeLike, Location

__all__ = [
    "cg",
    "csc_array",
    "csr_array",
    "diags_array",
    "eye_array",
    "issparse",
    "kron",
    "load",
    "load_npz",
    "save",
    "save_npz",
    "spsolve",
]


def issparse(x: object) -> bool:
    """Whether `x` is one of our sparse matrices."""
    return isinstance(x, Sparse)


def diags_array(
    diagonals: Any, /, *, offsets: Any = 0, shape: Any = None, dtype: DTypeLike | None = None
) -> Sparse:
    """The matrix with each of `diagonals` at its offset, or with one diagonal if `offsets` is a number.

    A diagonal is a vector, or one number for all of it. Without `shape`, the matrix is square and fits the first.
    """
    if np.ndim(offsets) == 0:
        diagonals, offsets = [diagonals], [offsets]
    vectors = [asarray(diagonal, dtype=dtype) for diagonal in diagonals]
    offsets = [operator.index(offset) for offset in offsets]
    if shape is None:
        shape = 2 * [vectors[0].size + abs(offsets[0]) if vectors and offsets else 0]
    return wrap(_native.sparse_from_diagonals(vectors, offsets, two_lengths(shape)))


def eye_array(m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = float) -> Sparse:
    """The matrix with ones on diagonal `k`."""
    return diags_array(1, offsets=k, shape=(m, m if n is None else n), dtype=dtype)


def kron(a: Any, b: Any, /) -> Sparse:
    """The Kronecker product."""
    return wrap(_native.sparse_kron(as_pair(a), as_pair(b)))


def cg(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
) -> tuple[Array, int]:
    """Solves `A @ x = b` by conjugate gradients, for a symmetric positive definite `A`.

    It gives `x` and 0. If it doesn't converge it warns, and gives its last `x` and the number of iterations, at least 1.
    `M` is a matrix near the inverse of `A`. A residual that is down to the rounding of the dtype has converged, even if
    it is above `rtol`.
    """
    side, start = _as_vector(b), None if x0 is None else _as_vector(x0)
    inverse = None if M is None else as_pair(M)
    x, iterations, residual, has_converged = _native.sparse_cg(
        as_pair(A), side, (rtol, atol), maxiter, start, inverse
    )
    if not has_converged:
        message = f"cg did not converge: after {iterations} iterations the residual is {residual:.3e} of b"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return x, 0 if has_converged else max(iterations, 1)


def spsolve(A: Any, b: ArrayLike) -> Array:
    """Solves `A @ x = b` by Cholesky's or the LU factorisation. If there is no solution it raises `LinAlgError`."""
    return _native.sparse_solve(as_pair(A), _as_vector(b))


def _as_vector(x: ArrayLike) -> Array:
    """SciPy takes a column for a vector."""
    array = asarray(x)
    return array.ravel() if array.shape[1:] == (1,) else array


def load(file: Location, *, device: Device = None) -> Sparse:
    """The one matrix in a file: SciPy's `.npz`, Matrix Market or MXNet's. It is never made dense."""
    return wrap(_native.sparse_load(file, device))


def save(file: Location, matrix: Any, *, format: str | None = None) -> None:
    """Writes a matrix, atomically, in `format` or by the extension: `.npz`, `.mtx` or `.params`."""
    _native.sparse_save(file, as_pair(matrix), format)


load_npz = load


def save_npz(file: Location, matrix: Any, compressed: bool = True) -> None:
    """As `save`, but it adds `.npz` to a name that lacks it."""
    name = f"{fspath(file).removesuffix('.npz')}.npz"
    save(name, matrix, format="npz-deflated" if compressed else "npz")
