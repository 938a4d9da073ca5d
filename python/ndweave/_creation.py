"""Making arrays from a shape or a rule."""

import operator
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _native
from ._dtypes import dtype_named, float32, float64, int64, result_type
from ._errors import Unsupported
from ._native import Array, asarray, bfloat16, zeros
from ._types import ArrayLike, Device, DTypeLike, Lengths, Number


def full(
    shape: Lengths,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device = None,
) -> Array:
    """An array of `fill_value`, which may be an array that broadcasts to `shape`."""
    value = asarray(fill_value, dtype)
    result = _native.full(shape, value, value.device if device is None else device)
    return result if order == "C" else asarray(result, order=order)


def _or_those_of(
    a: ArrayLike, shape: Lengths | None, dtype: DTypeLike | None, device: Device
) -> tuple[Lengths, DTypeLike, Device]:
    x = asarray(a)
    return (
        x.shape if shape is None else shape,
        x.dtype if dtype is None else dtype,
        x.device if device is None else device,
    )


def _constant_like(make: Callable[..., Array]) -> Callable[..., Array]:
    def like(
        a: ArrayLike,
        dtype: DTypeLike | None = None,
        order: str = "C",
        *,
        shape: Lengths | None = None,
        device: Device = None,
    ) -> Array:
        shape, dtype, device = _or_those_of(a, shape, dtype, device)
        return make(shape, dtype, order, device=device)

    like.__doc__ = f"`{make.__name__}` with the shape, and by default the dtype and device, of `a`."
    return like


empty_like, ones_like, zeros_like = map(_constant_like, [_native.empty, _native.ones, zeros])


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    shape: Lengths | None = None,
    device: Device = None,
) -> Array:
    """`full` with the shape, and by default the dtype and device, of `a`."""
    shape, dtype, device = _or_those_of(a, shape, dtype, device)
    return full(shape, fill_value, dtype, order, device=device)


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
    start: float | Array | None = None,
    stop: float | Array | None = None,
    step: float | Array | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: Device = None,
) -> Array:
    """`start`, `start + step` and so on, up to but without `stop`. One argument is the stop."""
    if type(start) is int and stop is step is dtype is None and 0 <= start < 2**62:
        return _native.arange(0, start, 1, int64, device)
    bounds: Any = (0, start) if stop is None else (0 if start is None else start, stop)
    numbers = [_number(x) for x in (*bounds, 1 if step is None else step)]
    if any(isinstance(x, complex) for x in numbers):
        raise Unsupported("the bounds are complex")
    if dtype is None:
        dtype = int64 if all(isinstance(x, int) for x in numbers) else float64
    _check_exact(numbers, dtype)
    values = _native.arange(numbers[0], numbers[1], numbers[2], dtype, device)
    ends: Any = numbers[0], numbers[0] + numbers[2]
    if dtype is bfloat16 or all(float(x).is_integer() for x in ends):
        return values
    if values.dtype.kind != "f":
        raise Unsupported("the step would be rounded")
    # NumPy's step is the distance between its first two values. The last digit can decide a bin.
    first, second = (float(x) for x in asarray(ends, values.dtype))
    counts = _native.arange(0, len(values), 1, result_type(values, float32), device)
    return asarray(
        _native.select(counts == 1, second, counts * (second - first) + first), values.dtype
    )


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`. Integers are exact at any size."""
    ends: Any = [x if isinstance(x, int | float | complex) else asarray(x) for x in (start, stop)]
    arrays, steps = [x for x in ends if isinstance(x, Array)], operator.index(num) - bool(endpoint)
    inexact = result_type(*arrays, 1j if complex in map(type, ends) else 1.0)
    if any(x.ndim or x._is_traced() for x in arrays):
        device = arrays[0].device if device is None else device
        share = linspace(0, 1, num, endpoint, device=device).reshape(
            num, *[1] * max(x.ndim for x in arrays)
        )
        wide = [asarray(x, result_type(inexact, float), device=device) for x in ends]
        values = _native.select(share == 1, wide[1], wide[0] + share * (wide[1] - wide[0]))
        values = values // 1 if dtype is not None and dtype_named(dtype).kind in "iu" else values
        order = [*range(1, values.ndim)]
        order.insert(np.lib.array_utils.normalize_axis_index(axis, values.ndim), 0)
        values = asarray(values._permute(order), inexact if dtype is None else dtype)
    else:
        numbers, dtype = [_number(x) for x in ends], inexact if dtype is None else dtype
        _check_exact(numbers, dtype)
        is_open = not endpoint and num > 0
        values = _native.linspace(numbers[0], numbers[1], num + is_open, dtype, device)
        values = +values[:-1] if is_open else values
    if not retstep:
        return values
    return values, (
        asarray(ends[1], inexact) - asarray(ends[0], inexact)
    ) / steps if steps > 0 else np.nan


def _real_numbers(*given: Any) -> list[float]:
    if not all(
        isinstance(x, int | float)
        or (hasattr(x, "dtype") and x.dtype in (float64, int64) and not x.ndim)
        for x in given
    ):
        raise Unsupported("an end is no plain real number")
    return [float(x) for x in given]


def logspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
) -> Array:
    """`base` to each of the powers that `linspace` gives."""
    start, stop, base = _real_numbers(start, stop, base)
    return asarray(
        +_native.logspace(start, stop, num + (num > 0 and not endpoint), base)[:num], dtype
    )


def geomspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, dtype: DTypeLike | None = None
) -> Array:
    """`num` values from `start` to `stop`, each a fixed multiple of the one before."""
    start, stop = _real_numbers(start, stop)
    if not (min(start, stop) > 0 or max(start, stop) < 0) or (
        dtype is not None and dtype_named(dtype).kind == "c"
    ):
        raise Unsupported("no real ratio leads from one end to the other")
    return asarray(+_native.geomspace(start, stop, num + (num > 0 and not endpoint))[:num], dtype)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device = None,
) -> Array:
    """A matrix with ones on diagonal `k`, which is above the main one if `k` is positive."""
    matrix = zeros((N, N if M is None else M), dtype, order, device=device)
    matrix._diagonal(k)[:] = True
    return matrix


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """The square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float64) -> Array:
    """A matrix with ones on and below diagonal `k`."""
    return _native.tril(_native.ones((N, N if M is None else M), dtype), k)


def _as_matrix(m: ArrayLike) -> Array:
    m = asarray(m)
    return m._broadcast(m.shape * 2) if m.ndim == 1 else m


def tril(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros above diagonal `k` of its last two axes."""
    return _native.tril(_as_matrix(m), k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros below diagonal `k` of its last two axes."""
    return _native.triu(_as_matrix(m), k)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """The matrix with the vector `v` on diagonal `k`, or a view of that diagonal of a matrix."""
    v = asarray(v)
    if v.ndim not in (1, 2):
        raise ValueError(f"diag takes a vector or a matrix, not shape {v.shape}")
    return _native.diag(v, k) if v.ndim == 1 else v._diagonal(k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The matrix with all the elements of `v` on diagonal `k`."""
    return _native.diag(asarray(v)._reshape(-1, True), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """For each element of a vector, a row of its first `N` powers, by default the highest first."""
    x = asarray(x)
    powers = _native.vander(x, x.size if N is None else N)
    return +powers[:, ::-1] if increasing else powers


def _window(name: str) -> Callable[[int], Array]:
    def window(M: int) -> Array:
        return _native.window(name, max(operator.index(M), 0), 0.0)

    window.__doc__ = f"The symmetric {name.capitalize()} window of `M` points."
    return window


bartlett, blackman, hamming, hanning = map(_window, ["bartlett", "blackman", "hamming", "hanning"])


def kaiser(M: int, beta: float) -> Array:
    """The symmetric Kaiser window of `M` points. The greater `beta` is, the narrower."""
    return _native.window("kaiser", max(operator.index(M), 0), beta)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Each vector of coordinates, spread over the grid that they span, or if `sparse` only laid along its axis."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    if not copy:
        raise Unsupported("the grids are to be views")
    vectors = [asarray(x)._reshape(-1, True) for x in xi]
    if not sparse:
        return tuple(_native.meshgrid(vectors, indexing == "xy"))
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    return tuple(
        +x[tuple(slice(None) if k == axis else None for k in range(len(xi)))]
        for x, axis in zip(vectors, axes, strict=True)
    )
