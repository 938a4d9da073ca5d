"""Rounding to a number of decimals."""

from functools import reduce
from operator import index, mul, truediv

from ._conversion import astype
from ._creation import zeros_like
from ._dtypes import finfo, float32, float64, iinfo, uint64
from ._elementwise import isfinite, rounded, settled
from ._native import Array, Operation, asarray, select
from ._types import ArrayLike

_complex = Operation("complex")


def round(a: ArrayLike, decimals: int = 0) -> Array:
    """The nearest multiples of `10**-decimals`, in the dtype of `a`. A tie goes to the even one."""
    return settled(_round_to(asarray(a), index(decimals))) if index(decimals) else rounded(a)


def _round_to(x: Array, decimals: int) -> Array:
    if x.dtype.kind == "c":
        return _complex(_round_to(x.real, decimals), _round_to(x.imag, decimals))
    if x.dtype.kind == "f":
        return _round_floats(x, decimals)
    if decimals >= 0:
        return +x
    # Beyond this, half a step is more than any integer.
    if x.dtype.kind == "b" or -decimals > 19:
        return zeros_like(x)
    return _round_integers(x, 10**-decimals)


def _round_integers(x: Array, step: int) -> Array:
    """Exact, and as with other arithmetic a result that doesn't fit wraps."""
    bits = asarray(x, dtype=uint64)
    negative = x < 0 if iinfo(x).min else False
    size = select(negative, -bits, bits)
    steps, rest = size // step, size % step
    up = (rest > step // 2) | ((rest == step // 2) & (steps % 2 == 1))
    size = (steps + up) * step
    return astype(select(negative, -size, size), x.dtype, copy=False)


def _round_floats(x: Array, decimals: int) -> Array:
    """NumPy's steps, in a dtype that holds the scale."""
    # No float has a digit beyond these places.
    digits = min(abs(decimals), 400)
    holds_scale = x.dtype is float32 and 10**digits <= finfo(x).max
    wide = x if holds_scale else asarray(x, dtype=float64)
    # A scale beyond the greatest float is applied in two steps.
    scales = [float(10**n) for n in ([digits] if digits <= 308 else [308, digits - 308])]
    if decimals < 0:
        nearest = reduce(mul, scales, rounded(reduce(truediv, scales, wide)))
    else:
        # What overflows when it is scaled has no fraction to lose.
        scaled = reduce(mul, scales, wide)
        nearest = select(isfinite(scaled), reduce(truediv, scales, rounded(scaled)), wide)
    return astype(nearest, x.dtype, copy=False)
