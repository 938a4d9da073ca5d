"""Making arrays from a shape or a rule."""

from typing import Literal

from . import _native
from ._conversion import asarray
from ._dtypes import dtype_named, float64, int64, result_type
from ._native import Array
from ._types import ArrayLike, Device, DTypeLike, Lengths, Number


def _or_float(dtype: DTypeLike | None) -> DTypeLike:
    return float64 if dtype is None else dtype


def _device_or_that_of(x: Array, device: Device) -> Device:
    return x.device if device is None else device


def empty(shape: Lengths, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """An array whose contents are unspecified."""
    return _native.empty(shape, _or_float(dtype), device)


def zeros(shape: Lengths, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """An array of zeros."""
    return _native.zeros(shape, _or_float(dtype), device)


def ones(shape: Lengths, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """An array of ones."""
    return full(shape, 1, dtype=_or_float(dtype), device=device)


def full(
    shape: Lengths, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, device: Device = None
) -> Array:
    """An array of `fill_value`, which may be an array that broadcasts to `shape`."""
    value = asarray(fill_value, dtype=dtype)
    return _native.full(shape, value, _device_or_that_of(value, device))


def empty_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """`empty` with the shape, and by default the dtype and device, of `x`."""
    x = asarray(x)
    dtype = x.dtype if dtype is None else dtype
    return empty(x.shape, dtype=dtype, device=_device_or_that_of(x, device))


def zeros_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """`zeros` with the shape, and by default the dtype and device, of `x`."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: Device = None) -> Array:
    """`ones` with the shape, and by default the dtype and device, of `x`."""
    return full_like(x, 1, dtype=dtype, device=device)


def full_like(
    x: ArrayLike, /, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, device: Device = None
) -> Array:
    """`full` with the shape, and by default the dtype and device, of `x`."""
    x = asarray(x)
    dtype = x.dtype if dtype is None else dtype
    return full(x.shape, fill_value, dtype=dtype, device=_device_or_that_of(x, device))


def _number(x: ArrayLike) -> Number:
    if isinstance(x, int | float):
        return x
    if (x := asarray(x)).ndim:
        raise TypeError(f"a bound or a step is a number, not an array of shape {x.shape}")
    x._check_untraced("using it as a bound or a step")
    number: Number = x.item()
    return number


def _check_exact(numbers: list[Number], dtype: DTypeLike) -> None:
    """Refuses integers beyond 64 bits, which would be rounded, if the result is to be integers."""
    if dtype_named(dtype).kind in "iu":
        for number in numbers:
            asarray(number)


def arange(
    start: float | Array,
    /,
    stop: float | Array | None = None,
    step: float | Array = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """`start`, `start + step` and so on, up to but without `stop`. One argument is the stop."""
    bounds = (0, start) if stop is None else (start, stop)
    numbers = [_number(x) for x in (*bounds, step)]
    if dtype is None:
        dtype = int64 if all(isinstance(x, int) for x in numbers) else float64
    _check_exact(numbers, dtype)
    return _native.arange(numbers[0], numbers[1], numbers[2], dtype, device)


def linspace(
    start: complex | Array,
    stop: complex | Array,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`. Integers are exact at any size."""
    arrays = [x for x in (start, stop) if hasattr(x, "dtype")]
    if any(isinstance(x, Array) and not x.ndim and x._is_traced() for x in arrays):
        dtype = result_type(start, stop) if dtype is None else dtype
        device = _device_or_that_of(asarray(arrays[0]), device)
        share = linspace(0, 1, num, device=device, endpoint=endpoint)
        return asarray((1 - share) * start + share * stop, dtype=dtype)
    start, stop = _number(start), _number(stop)
    if dtype is None:
        is_complex = isinstance(start, complex) or isinstance(stop, complex)
        dtype = result_type(*arrays, 1j if is_complex else 1.0)
    _check_exact([start, stop], dtype)
    if endpoint or num <= 0:
        return _native.linspace(start, stop, num, dtype, device)
    return +_native.linspace(start, stop, num + 1, dtype, device)[:-1]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """A matrix with ones on diagonal `k`, which is above the main one if `k` is positive."""
    matrix = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype=dtype, device=device)
    matrix._diagonal(k)[...] = True
    return matrix


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Each vector of coordinates, spread over the grid that they span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    return tuple(
        _native.meshgrid([asarray(x)._reshape(-1, True) for x in arrays], indexing == "xy")
    )


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of its last two axes."""
    return _native.tril(x, k)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of its last two axes."""
    return _native.triu(x, k)
