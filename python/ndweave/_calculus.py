"""Running totals, differences, convolutions, and other work along the samples of a function."""

import math
import operator
from collections.abc import Callable
from typing import Any

from . import _native
from ._creation import full
from ._dtypes import float64
from ._elementwise import conj, held, isnan, settled
from ._errors import Unsupported
from ._manipulation import along, atleast_1d, axes_of, broadcast_to, concat, ravel, with_length
from ._native import Array, asarray, select
from ._scalars import CLASSES
from ._statistics import without_nan
from ._types import ArrayLike, Axes, DTypeLike


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum along `axis`, or of the elements in row-major order."""
    x, axis = along(a, axis)
    return _native.cumsum(x, axis) if dtype is None else _native.cumsum_as(x, axis, dtype)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product along `axis`, or of the elements in row-major order."""
    x, axis = along(a, axis)
    return _native.cumprod(x, axis) if dtype is None else _native.cumprod_as(x, axis, dtype)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumsum`, with NaN counting as 0."""
    return cumsum(without_nan(a, False), axis, dtype)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumprod`, with NaN counting as 1."""
    return cumprod(without_nan(a, True), axis, dtype)


def _cumulative(scan: Callable[..., Array], initial: int, what: str) -> Callable[..., Array]:
    def cumulative(
        x: ArrayLike,
        /,
        *,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Array:
        x = atleast_1d(x)
        if axis is None and x.ndim > 1:
            raise ValueError(f"shape {x.shape} needs an axis to run along")
        result = scan(x, axis := 0 if axis is None else axis, dtype)
        if not include_initial:
            return result
        first = full(with_length(result, axis, 1), initial, result.dtype, device=result.device)
        return concat([first, result], axis)

    cumulative.__doc__ = f"The running {what} along `axis`, which only a vector can leave out."
    return cumulative


cumulative_sum, cumulative_prod = _cumulative(cumsum, 0, "sum"), _cumulative(cumprod, 1, "product")


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Each entry of `axis` less the one before, `n` times over."""
    x = asarray(x)
    if n == 0:
        return x
    parts = [asarray(part, device=x.device) for part in (prepend, x, append) if part is not None]
    if len(parts) > 1:
        edge = with_length(x, axis, 1)
        x = concat([part if part.ndim else broadcast_to(part, edge) for part in parts], axis)
    return _native.diff(x, n, axis)


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slopes along each axis, by central differences. A spacing is a distance, or a vector of places."""
    y = asarray(f)
    axes = axes_of(axis, y.ndim)
    is_shared = len(varargs) == 1 and not held(varargs[0]).ndim
    spacings = varargs * len(axes) if is_shared else varargs or (1.0,) * len(axes)
    if (
        len(spacings) != len(axes)
        or y.dtype.kind == "b"
        or any(held(h).ndim > 1 or held(h).dtype.kind == "c" for h in spacings)
    ):
        raise Unsupported("the spacings don't suit the axes")
    slopes = tuple(
        _native.gradient(y, h, k, edge_order) for h, k in zip(spacings, axes, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    """The area under the samples along `axis`, which are at `x`, or `dx` apart."""
    y = asarray(y)
    if (
        held(dx).ndim
        or y.dtype.kind == "b"
        or (x is not None and (x := asarray(x)).ndim not in (1, y.ndim))
    ):
        raise Unsupported("the spacing doesn't suit the samples")
    return _native.trapezoid(y, dx if x is None else x, axis)


def _interp_one(x: Any, xp: Any, fp: Any) -> Array | None:
    """`interp` of one float between two finite points, in a tenth of the time."""
    are_plain = all(type(v) is Array and v.ndim == 1 and v.dtype is float64 for v in (xp, fp))
    if are_plain and type(x) in (float, CLASSES[float64]) and len(xp) == len(fp):
        k = _native.searchsorted(xp, x, "right")
        if 0 < k < len(xp):
            y: Array = (fp[k] - fp[k - 1]) / (xp[k] - xp[k - 1]) * (x - xp[k - 1]) + fp[k - 1]
            return y if y * 0 == 0 else None
    return None


def interp(
    x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Any = None, right: Any = None
) -> Array:
    """The straight lines through the points (`xp`, `fp`) at each of `x`. Beyond them it is `left` or `right`."""
    if (y := _interp_one(x, xp, fp)) is not None:
        return y
    x, xp = held(x), asarray(xp)
    if _native.any(isnan(xp)):
        raise Unsupported("the points are in no order")
    y = _native.interp(x, xp, fp)
    y = y if left is None else select(x < xp[0], asarray(left, y.dtype), y)
    return settled(y if right is None else select(x > xp[-1], asarray(right, y.dtype), y))


def unwrap(p: ArrayLike, *, axis: int = -1, period: float = math.tau) -> Array:
    """Phases, each moved by whole periods so that none is more than half a period from the one before."""
    if (p := asarray(p)).dtype.kind != "f" and not isinstance(period, float):
        raise Unsupported("the result is to be integers")
    return _native.unwrap(p, period, axis)


def _vectors(a: ArrayLike, v: ArrayLike, mode: str) -> tuple[Array, Array]:
    a, v = atleast_1d(a, v)
    if (
        (a.ndim, v.ndim) != (1, 1)
        or not (a.size and v.size)
        or mode not in ("full", "same", "valid")
    ):
        raise Unsupported("they are not two vectors with elements")
    return a, v


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """The convolution of two vectors. Each sum is taken directly, where `signal.convolve` may use the FFT."""
    a, v = _vectors(a, v, mode)
    return _native.convolve_directly(*((a, v) if len(a) >= len(v) else (v, a)), mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """The sums of `a[n + k] * conj(v[n])` for each shift `k`."""
    a, v = _vectors(a, v, mode)
    if len(a) < len(v):
        return conj(correlate(v, a, mode)[::-1])
    return _native.convolve_directly(a, conj(v[::-1]), mode)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with the coefficients `p`, highest power first, at each of `x`."""
    if hasattr(x, "coeffs") or not (p := asarray(p)).ndim:
        raise Unsupported("it is no polynomial at numbers")
    return _native.polyval(p, x)


def polyfit(x: ArrayLike, y: ArrayLike, deg: int) -> Array:
    """The coefficients of the polynomial of degree `deg` that fits `y` at `x` best, highest power first."""
    x, y = asarray(x), asarray(y)
    if (
        x.ndim != 1
        or y.ndim not in (1, 2)
        or len(x) != len(y)
        or not 0 <= operator.index(deg) < len(x)
    ):
        raise Unsupported("the points don't settle the polynomial")
    return _native.polyfit(x, y, deg)


def ediff1d(ary: ArrayLike) -> Array:
    """Each element less the one before, in row-major order."""
    x = ravel(ary)
    return x[1:] - x[:-1]
