"""Sums of products."""

import operator
import re
from collections.abc import Sequence
from typing import Any

from . import _native
from ._elementwise import conj
from ._errors import Unsupported
from ._manipulation import diagonal, moveaxis, ravel
from ._native import Array, asarray
from ._types import ArrayLike, DTypeLike


def matvec(x1: ArrayLike, x2: ArrayLike) -> Array:
    return +_native.matmul(_with_rank(x1, 2), _with_rank(x2, 1)[..., None])[..., 0]


def vecmat(x1: ArrayLike, x2: ArrayLike) -> Array:
    return +_native.matmul(conj(_with_rank(x1, 1))[..., None, :], _with_rank(x2, 2))[..., 0, :]


def _with_rank(x: ArrayLike, least: int) -> Array:
    if (x := asarray(x)).ndim < least:
        raise ValueError(f"an operand of shape {x.shape} needs at least {least} axes")
    return x


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of `conj(a) * b` over all their elements."""
    a = ravel(a)
    return _native.dot(conj(a) if a.dtype.kind == "c" else a, ravel(b))


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of products over the last axis of each."""
    a, b = asarray(a), asarray(b)
    return _native.dot(a, b if min(a.ndim, b.ndim - 1) < 1 else b.mT)


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    """The matrix of each element of `a` times each of `b`."""
    return ravel(a)[:, None] * ravel(b)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, times that element."""
    return _native.kron(a, b)


def cross(a: ArrayLike, b: ArrayLike, *, axis: int | None = None) -> Array:
    """The cross products of vectors of 3."""
    a, b, axis = asarray(a), asarray(b), -1 if axis is None else axis
    if not (a.ndim and b.ndim and (axis < 0 or a.ndim == b.ndim)) or 2 in (
        *a.shape[axis:][:1],
        *b.shape[axis:][:1],
    ):
        raise Unsupported("the vectors are not of 3")
    return _native.cross(a, b, axis)


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """The sum of `diagonal`."""
    return _native.sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """The sum of products over pairs of axes, or over the last of `x1` and the first of `x2`."""
    if isinstance(axes, Sequence):
        if len(axes) != 2 or any(side is None for side in axes):
            raise TypeError(f"tensordot takes a number of axes, or those of each array, not {axes}")
        return _native.tensordot(x1, x2, *axes)
    axes = operator.index(axes)
    if axes < 0:
        raise ValueError(f"tensordot cannot sum over {axes} axes")
    return _native.tensordot(x1, x2, range(-axes, 0), range(axes))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along `axis`."""
    return _native.vecdot(x1, x2, axis)


def einsum(
    subscripts: str, /, *operands: ArrayLike, optimize: Any = False, dtype: DTypeLike | None = None
) -> Array:
    """A sum of products in Einstein's notation, as NumPy writes it, in an order that is cheap.

    With one array and nothing to sum, it is a view.
    """
    if not isinstance(subscripts, str):
        raise Unsupported("the subscripts are lists")
    if dtype is not None:
        if any(_native.promote(asarray(x).dtype, dtype) != dtype for x in operands):
            raise Unsupported("the cast is not safe")
        operands = tuple(asarray(x, dtype) for x in operands)
    view = _rearranged(subscripts, asarray(operands[0])) if len(operands) == 1 else None
    return _native.einsum(subscripts, operands) if view is None else view


def _rearranged(subscripts: str, x: Array) -> Array | None:
    """The view of `x` that `subscripts` give, if they are valid and only move or equate axes."""
    labels = r"([a-zA-Z]*+)(\.\.\.)?([a-zA-Z]*)"
    if not (found := re.fullmatch(f"{labels}(->{labels})?", subscripts.replace(" ", ""))):
        return None
    spare = x.ndim - len(found[1] + found[3])
    # The axes that "..." stands for are labelled by characters that sort before the letters.
    dots = "".join(map(chr, range(spare)))
    given = [*found[1], *(dots if found[2] else ""), *found[3]]
    if found[4]:
        wanted = [*found[5], *(dots if found[6] else ""), *found[7]]
    else:
        wanted = sorted(label for label in given if given.count(label) == 1)
    if len(given) != x.ndim or not wanted or sorted(wanted) != sorted(set(given)):
        return None
    if len(set(zip(given, x.shape, strict=True))) > len(wanted):
        return None
    for label in wanted:
        while given.count(label) > 1:
            first = given.index(label)
            x = moveaxis(x, (first, given.index(label, first + 1)), (-2, -1))._diagonal(0)
            given.remove(label)
            given.remove(label)
            given.append(label)
    return x._permute([given.index(label) for label in wanted])
