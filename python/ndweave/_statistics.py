"""Reductions and scans. Each runs at once, in one pass with the work that is pending before it."""

import builtins
import math
from collections.abc import Callable

from . import _native
from ._conversion import asarray
from ._creation import full
from ._elementwise import sqrt
from ._manipulation import axes_of, broadcast_to, concat, ravel, with_length
from ._native import Array
from ._types import ArrayLike, Axes, DTypeLike


def sum(
    x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The sum. Integers are summed in 64 bits unless `dtype` is given."""
    if dtype is None:
        return _native.sum(x, axis, keepdims)
    return asarray(_native.sum(asarray(x, dtype=dtype), axis, keepdims), dtype=dtype)


def prod(
    x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product. Integers are multiplied in 64 bits unless `dtype` is given."""
    return asarray(_native.prod(asarray(x, dtype=dtype), axis, keepdims), dtype=dtype)


def mean(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The arithmetic mean."""
    return _native.mean(x, axis, keepdims)


def _is_count(correction: float) -> bool:
    return 0 <= correction < 2**63 and float(correction).is_integer()


def var(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance, whose divisor is the number of values less `correction`."""
    if _is_count(correction):
        return _native.var(x, axis, keepdims, int(correction))
    x = asarray(x)
    count = math.prod(x.shape[k] for k in axes_of(axis, x.ndim))
    return _native.var(x, axis, keepdims, 0) * count / builtins.max(count - float(correction), 0.0)


def std(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    if _is_count(correction):
        return _native.deviation(x, axis, keepdims, int(correction))
    return sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest value, or NaN if there is one."""
    return _native.max(x, axis, keepdims)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least value, or NaN if there is one."""
    return _native.min(x, axis, keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first greatest value."""
    return _native.argmax(x, None if axis is None else [axis], keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first least value."""
    return _native.argmin(x, None if axis is None else [axis], keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every value is true or not zero."""
    return _native.all(x, axis, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether any value is true or not zero."""
    return _native.any(x, axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of values that are true or not zero."""
    return _native.count_nonzero(x, axis, keepdims)


def _scan(
    scan: Callable[[Array, int], Array], x: Array, axis: int | None, initial: int | None
) -> Array:
    if axis is None and x.ndim > 1:
        raise ValueError(f"shape {x.shape} needs an axis to run along")
    axis = 0 if axis is None else axis
    result = scan(ravel(x) if x.ndim == 0 else x, axis)
    if initial is None:
        return result
    first = full(with_length(result, axis, 1), initial, dtype=result.dtype, device=x.device)
    return concat([first, result], axis=axis)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along `axis`, which only a vector can leave out."""
    initial = 0 if include_initial else None
    return asarray(_scan(_native.cumsum, asarray(x, dtype=dtype), axis, initial), dtype=dtype)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along `axis`, which only a vector can leave out."""
    initial = 1 if include_initial else None
    return asarray(_scan(_native.cumprod, asarray(x, dtype=dtype), axis, initial), dtype=dtype)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    *,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Each entry of `axis` less the one before, `n` times over."""
    x = asarray(x)
    parts = [asarray(part, device=x.device) for part in (prepend, x, append) if part is not None]
    if len(parts) > 1 and n != 0:
        edge = with_length(x, axis, 1)
        x = concat([part if part.ndim else broadcast_to(part, edge) for part in parts], axis=axis)
    return _native.diff(x, n, axis)


def softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`. Large values don't overflow."""
    return _native.softmax(x, axis)


def log_softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    return _native.log_softmax(x, axis)


def standardize(x: ArrayLike, /, axis: Axes = -1, *, eps: float = 0.0) -> Array:
    """`(x - mean) / sqrt(var + eps)` along `axis`: the core of layer norm."""
    return _native.standardize(x, axis, eps)
