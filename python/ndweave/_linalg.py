"""Linear algebra. The last two axes are a matrix, and leading axes are a batch.

A factorisation raises `LinAlgError` for a matrix with NaN or an infinity.
"""

import math
from collections.abc import Sequence
from string import ascii_letters
from typing import Any, Literal, NamedTuple

from numpy.linalg import LinAlgError

from . import _native
from ._dtypes import float64
from ._elementwise import conj, settled, sqrt
from ._errors import Unsupported
from ._manipulation import axes_of, expand_dims, moveaxis
from ._native import Array, asarray, select
from ._types import ArrayLike, Axes, DTypeLike


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _matrices(x: ArrayLike, *, square: bool = True) -> Array:
    if (x := asarray(x)).ndim < 2:
        raise LinAlgError(
            f"{x.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    if square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"Last 2 dimensions of the array must be square, not shape {x.shape}")
    return x


def _lower(x: ArrayLike, UPLO: str) -> Array:
    """Hermitian matrices, with the triangle that `UPLO` names as their lower one."""
    if UPLO.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return _matrices(x) if UPLO.upper() == "L" else conj(_matrices(x).mT)


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The triangular factor of a positive definite matrix, from the same triangle of it."""
    if upper:
        return conj(_native.cholesky(_lower(x, "U")).mT)
    return _native.cholesky(_matrices(x))


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of 3 along `axis`."""
    return _native.cross(x1, x2, axis)


def det(x: ArrayLike, /) -> Array:
    """The determinant."""
    return _native.det(_matrices(x))


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude."""
    return SlogdetResult(*map(settled, _native.slogdet(_matrices(x))))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A view of a diagonal: the main one, or that `offset` places above it."""
    return asarray(x)._diagonal(offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of `diagonal`."""
    return _native.sum(diagonal(x, offset=offset), -1, dtype)


def eig(x: ArrayLike, /) -> EigResult:
    """The eigenvalues, in no particular order, and the unit right eigenvectors. Both are complex."""
    return EigResult(*_native.eig(_matrices(x)))


def eigvals(x: ArrayLike, /) -> Array:
    """The values of `eig` alone."""
    return _native.eigvals(_matrices(x))


def eigh(x: ArrayLike, /, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues, and the eigenvectors, from one triangle of a Hermitian matrix."""
    return EighResult(*_native.eigh(_lower(x, UPLO)))


def eigvalsh(x: ArrayLike, /, UPLO: str = "L") -> Array:
    """The values of `eigh` alone."""
    return _native.eigvalsh(_lower(x, UPLO))


def inv(x: ArrayLike, /) -> Array:
    """The inverse."""
    return _native.inv(_matrices(x))


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The `x` for which `x1 @ x` is `x2`, which is one vector if it has rank 1."""
    return _native.solve(_matrices(x1), x2)


def _significant(values: Array, rtol: ArrayLike) -> Array:
    """Which singular values count, where each matrix has a tolerance of its own."""
    shares = asarray(rtol, device=values.device)
    if not _native.all(shares >= 0):
        raise ValueError(f"rtol must be 0 or more, not {shares}")
    return values > values[..., :1] * shares[..., None]


def matrix_rank(
    x: ArrayLike, /, tol: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    """The number of singular values above `tol`, or above `rtol` times the greatest."""
    if (x := asarray(x)).ndim < 2 or (tol is not None and rtol is not None):
        raise Unsupported("it is no matrix, or has two tolerances")
    if tol is not None:
        return _native.count_nonzero(svdvals(x) > asarray(tol, device=x.device)[..., None], -1)
    if rtol is None or isinstance(rtol, int | float):
        return _native.matrix_rank(x, rtol)
    return _native.count_nonzero(_significant(svdvals(x), rtol), axis=-1)


def pinv(
    x: ArrayLike, /, rcond: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    """The pseudo-inverse, from the singular values that `matrix_rank` counts. `rcond` is another name for `rtol`."""
    if rcond is not None and rtol is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    x, rtol = _matrices(x, square=False), rtol if rcond is None else rcond
    if rtol is None or isinstance(rtol, int | float):
        return _native.pinv(x, rtol)
    u, s, vh = svd(x, full_matrices=False)
    return conj((u * select(_significant(s, rtol), 1 / s, 0)[..., None, :] @ vh).mT)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """The product of `n` copies of a matrix, or of its inverse if `n` is negative."""
    return _native.matrix_power(_matrices(x), n)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of each element of one vector times each of another."""
    return _native.outer(x1, x2)


def qr(x: ArrayLike, /, mode: str = "reduced") -> Any:
    """The QR factorisation. `Q` is square if `mode` is "complete", and left out if it is "r"."""
    if mode not in ("reduced", "complete", "r"):
        raise Unsupported(f"the mode is {mode!r}")
    found = QRResult(*_native.qr(_matrices(x, square=False), mode == "complete"))
    return found.R if mode == "r" else found


def svd(x: ArrayLike, /, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """The singular value decomposition, with the values in descending order."""
    return (
        SVDResult(*_native.svd(_matrices(x, square=False), bool(full_matrices)))
        if compute_uv
        else svdvals(x)
    )


def svdvals(x: ArrayLike, /) -> Array:
    """The values of `svd` alone."""
    return _native.svdvals(_matrices(x, square=False))


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] = "fro"
) -> Array:
    """A norm of each matrix. `ord` is "fro", "nuc", ±1, ±2 or ±inf."""
    norm = _native.matrix_norm(x, ord)
    return +norm[..., None, None] if keepdims else norm


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)`, without overflow or underflow."""
    return _native.vector_norm(x, ord, axis, keepdims)


def norm(x: ArrayLike, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` along one axis, or `matrix_norm` along two. By default it is the length of all the elements."""
    x = asarray(x)
    if ord is None and (axis is None or type(axis) is int):
        is_short = x.ndim == 1 and x.size <= 1024 and x.dtype is float64 and x.device == "cpu"
        # Between these bounds no square has overflowed, and those that underflowed don't count.
        if is_short and axis is None and not keepdims and 1e-280 < (squares := x @ x) < math.inf:
            return sqrt(squares)
        return _native.vector_norm(x, 2, axis, bool(keepdims))
    axes = axes_of(axis, x.ndim)
    if len(axes) == 1 and not isinstance(ord, str):
        return _native.vector_norm(x, 2 if ord is None else ord, axes, bool(keepdims))
    if len(axes) != 2:
        raise ValueError(f"there is no norm of order {ord!r} along {len(axes)} axes")
    norms = _native.matrix_norm(moveaxis(x, axes, (-2, -1)), "fro" if ord in (None, "f") else ord)
    return +expand_dims(norms, axes) if keepdims else norms


def cond(x: ArrayLike, p: Any = None) -> Array:
    """The condition number in the 2-norm: the greatest singular value over the least."""
    if p not in (None, 2) or not asarray(x).size:
        raise Unsupported("the norm needs an inverse")
    values = svdvals(x)
    return settled(select(values[..., -1] == 0, math.inf, values[..., 0] / values[..., -1]))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The shortest `x` that brings `a @ x` nearest to `b`, the squared residuals, the rank and the singular values.

    There are residuals only if `a` has more rows than columns, and full rank.
    """
    a, b = asarray(a), asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"Incompatible dimensions: shapes {a.shape} and {b.shape}")
    if rcond is not None and not 0 <= rcond < 1:
        rcond = 2.0**-53
    x, residuals, rank, values = _native.lstsq(a, b, rcond)
    residuals = residuals._reshape(-1, True)
    return (
        x,
        residuals if rank == a.shape[1] < len(a) else residuals[:0],
        rank.astype("int32")[()],
        values,
    )


def multi_dot(arrays: Sequence[ArrayLike]) -> Array:
    """The product of several matrices, in an order that is cheap. The first and the last may be vectors."""
    factors = [asarray(x) for x in arrays]
    ranks = [x.ndim for x in factors]
    if (
        not 2 < len(ranks) < len(ascii_letters)
        or {*ranks[1:-1]} != {2}
        or not {ranks[0], ranks[-1]} <= {1, 2}
    ):
        if len(factors) == 2:
            return _native.dot(*factors)
        raise Unsupported("they are no chain of matrices")
    labels = [ascii_letters[k : k + 2] for k in range(len(ranks))]
    labels[0], labels[-1] = labels[0][2 - ranks[0] :], labels[-1][: ranks[-1]]
    return _native.einsum(f"{','.join(labels)}->{labels[0][:-1]}{labels[-1][1:]}", factors)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse for `tensordot` over `ind` axes."""
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    a = asarray(a)
    return inv(a.reshape(math.prod(a.shape[ind:]), -1)).reshape(*a.shape[ind:], *a.shape[:ind])


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The `x` for which `tensordot(a, x, x.ndim)` is `b`, once `axes` of `a` are moved last."""
    a, b = asarray(a), asarray(b)
    a = moveaxis(a, axes, range(-len(axes), 0)) if axes else a
    count = math.prod(shape := a.shape[b.ndim :])
    if a.size != count**2:
        raise LinAlgError(
            "Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim])"
        )
    return solve(a.reshape(count, count), b.reshape(-1)).reshape(shape)
