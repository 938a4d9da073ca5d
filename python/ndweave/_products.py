"""Sums of products."""

import operator
from collections.abc import Sequence

from . import _native
from ._native import Array
from ._types import ArrayLike


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product over the last two axes. Leading axes are a batch, and broadcast."""
    return _native.matmul(x1, x2)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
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


def einsum(subscripts: str, /, *operands: ArrayLike) -> Array:
    """A sum of products in Einstein's notation, as NumPy writes it, in an order that is cheap."""
    return _native.einsum(subscripts, operands)
