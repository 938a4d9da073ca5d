"""Where ndweave departs from NumPy on purpose. Each rule is stated here, and nowhere else.

They come from ndweave's own promises, from special values that the Python Array API standard
fixes, or from exact arithmetic where NumPy's is wrong.
"""

import math
import operator
from typing import Any

import numpy as np

from errors import NumberError
from samples import Array
from sheet import Reference


def is_exact(x: Any) -> bool:
    return np.asarray(x).dtype.kind in "biu"


def fractional(x: Array) -> Array:
    return x.astype(np.float64) if is_exact(x) else x


def in_double(reference: Reference) -> Reference:
    """An inexact result has NumPy's dtype, but none of its rounding or overflow on the way."""

    def widen(x: Any) -> Any:
        return x.astype(np.result_type(x, np.float64)) if isinstance(x, np.ndarray) else x

    def answer(*arguments: Any) -> Any:
        result = np.asarray(reference(*arguments))
        if is_exact(result):
            return result
        return np.asarray(reference(*map(widen, arguments))).astype(result.dtype)

    return answer


def counting_bools(reference: Reference) -> Reference:
    """Where NumPy refuses arithmetic on `Bool`, it counts as `I8`."""

    def answer(*operands: Any) -> Any:
        if np.result_type(*operands) == np.bool:
            return reference(*(np.asarray(x, np.int8) for x in operands))
        return reference(*operands)

    return answer


def keeping_bools(reference: Reference) -> Reference:
    """`round` and `conj` keep every dtype, as the standard says. NumPy changes `Bool`."""
    return lambda x: x if x.dtype == np.bool else reference(x)


def by_parts(reference: Reference) -> Reference:
    """A function of order acts on each part of a complex number."""

    def answer(x: Array, *rest: Any) -> Any:
        if x.dtype.kind != "c":
            return reference(x, *rest)
        return from_parts(reference(x.real, *rest), reference(x.imag, *rest))

    return answer


def from_parts(real: Any, imag: Any) -> Array:
    """Complex numbers whose infinities and zeros are as given, which `real + 1j * imag` spoils."""
    if np.result_type(real, imag).kind == "c":
        raise TypeError
    result = np.empty(np.broadcast(real, imag).shape, np.result_type(real, imag, np.complex64))
    result.real, result.imag = real, imag
    return result


def signbit(x: Array) -> Any:
    """A complex number's is that of its real part."""
    return np.signbit(x.real)


def reciprocal(x: Array) -> Any:
    """It is true division, so integers give `F64`."""
    return 1 / x


def floor_divide(x: Any, y: Any) -> Any:
    """With an infinite operand it is the plain quotient, as in the standard."""
    quotient = np.floor_divide(x, y)
    if is_exact(quotient):
        return quotient
    return np.where(np.isinf(x) | np.isinf(y), np.divide(x, y), quotient)


def nextafter(x: Array, y: Array) -> Any:
    """Between zeros it gives the second, as in the standard. NumPy's `float16` gives the first."""
    result = np.nextafter(x, y)
    return np.where(x == y, y.astype(result.dtype), result)


def expm1(x: Array) -> Any:
    """At complex zeros, infinities and NaN it is `exp(x) - 1`, as in the standard."""
    special = (x.dtype.kind == "c") & ((x == 0) | ~np.isfinite(x))
    return np.where(special, np.exp(x) - 1, np.expm1(x))


def tanh(x: Array) -> Any:
    """At a real part of infinity, the imaginary zero has its operand's sign, as in the standard."""
    if x.dtype.kind != "c":
        return np.tanh(x)
    limit = from_parts(np.sign(x.real), np.copysign(0, x.imag))
    return np.where(np.isinf(x.real), limit, np.tanh(x))


def tan(x: Array) -> Any:
    """It is `-i tanh(i x)`, as in the standard."""
    if x.dtype.kind != "c":
        return np.tan(x)
    turned = tanh(from_parts(-x.imag, x.real))
    return from_parts(turned.imag, -turned.real)


def any_size(reference: Reference) -> Reference:
    """A number past `I64` can be compared with `Bool`s, and is true. NumPy overflows."""

    def answer(x: Array, y: Any) -> Any:
        return reference(x, np.uint64(y) if isinstance(y, int) and y >= 2**63 else y)

    return answer


def in_place(update: Reference) -> Reference:
    """Of several faults, a result that the array cannot hold is reported first, then its shape."""

    def answer(x: Array, y: Any) -> Any:
        if (update is operator.itruediv and is_exact(x)) or (x.dtype == np.bool and type(y) is int):
            raise TypeError
        np.broadcast_to(y, x.shape)
        return update(x, y)

    return answer


def mean(x: Array, axis: int) -> Any:
    """NaN in one part of a complex number leaves the mean of the other part alone."""
    return by_parts(np.mean)(x, axis)


def repeat(x: Array, counts: Array, axis: int) -> Any:
    """A negative count is an error even where the axis is empty."""
    (axis,) = axes_of(x, axis)
    if (counts < 0).any():
        raise NumberError
    return np.repeat(x, counts, axis)


def log1p(x: Array) -> Any:
    """It is accurate near complex 0, where NumPy forms `1 + x`."""
    if x.dtype.kind != "c":
        return np.log1p(x)
    near = from_parts(np.log1p(x.real * (2 + x.real) + x.imag**2) / 2, np.log1p(x).imag)
    return np.where(abs(x) < 0.25, near, np.log(from_parts(x.real + 1, x.imag)))


def sign(x: Array) -> Any:
    """A complex number with a NaN part has NaN for both, as in the standard."""
    if x.dtype.kind != "c":
        return np.sign(x)
    return np.where(np.isnan(x), complex(math.nan, math.nan), np.sign(x))


def where(condition: Any, x: Any, y: Any) -> Any:
    """A number that doesn't fit is an error, here too. NumPy wraps it."""
    dtype = np.result_type(x, y)
    return np.where(condition, np.asarray(x, dtype), np.asarray(y, dtype))


def cast(x: Array, dtype: np.dtype[Any]) -> Array:
    """A float saturates as an integer, and NaN becomes 0."""
    if is_exact(x) or dtype.kind not in "iu":
        return x.astype(dtype)
    info = np.iinfo(dtype)
    values = [
        int(min(max(v, info.min), info.max)) if not math.isnan(v) else 0
        for v in x.real.ravel().tolist()
    ]
    return np.array(values, dtype).reshape(x.shape)


def stored(value: Any, dtype: np.dtype[Any]) -> Array:
    """An array that is written converts as `cast` does, but may not lose its imaginary parts."""
    if not isinstance(value, np.ndarray):
        return np.array(value, dtype)
    if value.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError
    return cast(value, dtype)


def axes_of(x: Array, axes: int | tuple[int, ...] | None) -> tuple[int, ...]:
    """Rank 0 has no axis, though some of NumPy's functions accept 0 and -1."""
    listed = range(x.ndim) if axes is None else axes
    return tuple(np.lib.array_utils.normalize_axis_tuple(listed, x.ndim))


def unique_all(x: Array) -> tuple[Array, ...]:
    """Every NaN is distinct, as in the standard, and the values are sorted."""
    return tuple(np.unique(x, True, True, True, equal_nan=False))


def arange(start: float, stop: float, step: float, dtype: np.dtype[Any]) -> Array:
    """Element `i` is `start + i * step`, and integers are counted exactly."""
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        return np.array(list(range(start, stop, step)), dtype)
    return (start + np.arange(len(np.arange(start, stop, step))) * step).astype(dtype)


def quantile(x: Array, q: Any, axis: int) -> Any:
    """Interpolating next to an infinity gives that infinity, and no elements give NaN.

    Complex numbers, which NumPy takes only in `median`, are interpolated in sorted order.
    """
    x = fractional(x)
    if x.dtype.kind == "c":
        x = np.sort(x, axis, stable=True)
        x = np.where(np.isnan(x[..., -1:]), x[..., -1:], x)
        return by_parts(in_order)(x, q)
    if x.size == 0:
        return np.quantile(np.full((*x.shape[:axis], 1), math.nan, x.dtype), q, axis)
    low, high = (np.quantile(x, q, axis, method=method) for method in ("lower", "higher"))
    beside = np.where(low == high, low, low + high)
    return np.where(np.isinf(low) | np.isinf(high), beside, np.quantile(x, q, axis))


def in_order(x: Array, q: Any) -> Any:
    """The values at the fractions `q` of the way along the last axis."""
    if x.size == 0:
        return quantile(x, q, -1)
    place = np.quantile(np.arange(x.shape[-1]), q)
    low, high = (np.moveaxis(x, -1, 0)[end(place).astype(int)] for end in (np.floor, np.ceil))
    weight = np.expand_dims(place % 1, tuple(range(1 - x.ndim, 0)))
    return (low + (high - low) * weight).astype(np.result_type(x, q))


def bincount(x: Array, min_len: int) -> Any:
    """The elements may have any shape and any integer dtype."""
    return np.bincount(x.ravel().astype(np.int64, casting="same_kind"), minlength=min_len)


def indices(x: Array, given: Array, axis: int) -> Array:
    """Indices are integers, and are checked even where the result is empty."""
    np.arange(x.shape[axis])[given]
    return given.astype(np.int64)


def indices_along(x: Array, given: Array, axis: int) -> Array:
    """Their rank is checked before their values."""
    axes_of(x, axis)
    if given.ndim != x.ndim:
        raise ValueError
    return indices(x, given, axis)


def unwrapped(value: Array, target: Any) -> Array:
    """Whatever is written may have extra leading axes of length 1."""
    return value.squeeze(tuple(range(value.ndim - np.ndim(target))))


def addend(value: Any, x: Array) -> Array:
    """`put_add` takes what `+=` takes. `numpy.add.at` would truncate floats."""
    dtype = np.result_type(x, value)
    if not np.can_cast(dtype, x.dtype, "same_kind"):
        raise TypeError
    return np.asarray(value, dtype)


def matrices(x: Array) -> Array:
    """A triangle needs two axes, as in the standard. NumPy stretches a vector."""
    if x.ndim < 2:
        raise ValueError
    return x


def countable(x: Array) -> Array:
    """A histogram is of real numbers. NumPy drops imaginary parts."""
    if x.dtype.kind == "c":
        raise TypeError
    return x
