"""Element-wise functions that are more than a row of the engine's table. They are deferred and fused."""

import math
from typing import Any

import numpy as np

from . import _native
from ._conversion import astype
from ._dtypes import iinfo, result_type
from ._errors import Unsupported
from ._fallback import in_numpy
from ._native import Array, Operation, Scalar, asarray, select
from ._types import ArrayLike

conj, copysign, isfinite, isinf = map(Operation, ["conj", "copysign", "isfinite", "isinf"])
isnan, power, rounded, sqrt, trunc = map(Operation, ["isnan", "pow", "round", "sqrt", "trunc"])
_erf, _erfc, _lgamma = map(Operation, ["erf", "erfc", "lgamma"])
_angle, _imag, _signbit = map(Operation, ["angle", "imag", "signbit"])


def held(x: ArrayLike) -> Array:
    """`x` as an array, or as the scalar that it is."""
    return x if isinstance(x, Array) else asarray(x)


def settled(x: Array) -> Array:
    """`x`, or if it has rank 0 its scalar."""
    return x if x.ndim else x[()]


def erf(x: ArrayLike, /) -> Array:
    """The error function."""
    return _erf(x)


def erfc(x: ArrayLike, /) -> Array:
    """`1 - erf(x)` of real numbers, which keeps its digits where `erf` is near 1."""
    return _erfc(x)


def lgamma(x: ArrayLike, /) -> Array:
    """The logarithm of the gamma function's magnitude, for real numbers."""
    return _lgamma(x)


def positive(x: ArrayLike) -> Array:
    return +held(x)


def fabs(x: ArrayLike) -> Array:
    return copysign(x, True)


def numpys_reciprocal(x: ArrayLike) -> Array:
    if held(x).dtype.kind not in "fc":
        raise Unsupported("NumPy's is an integer")
    return Operation("reciprocal")(x)


def fix(x: ArrayLike) -> Array:
    """Each element rounded towards zero."""
    return trunc(x)


def rint(x: ArrayLike) -> Array:
    x = held(x)
    return rounded(x if x.dtype.kind in "fc" else copysign(x, x))


def float_power(x1: ArrayLike, x2: ArrayLike) -> Array:
    x1, x2 = held(x1), held(x2)
    return power(asarray(x1, result_type(x1, float)), asarray(x2, result_type(x2, float)))


def divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    return Operation("floor_divide")(x1, x2), Operation("remainder")(x1, x2)


def frexp(x: ArrayLike) -> tuple[Array, ...]:
    return tuple(map(settled, _native.frexp(x)))


def modf(x: ArrayLike) -> tuple[Array, ...]:
    return tuple(map(settled, _native.modf(x)))


def _part(x: Array, imaginary: bool) -> Array:
    return x._part(imaginary)[()] if isinstance(x, Scalar) else x._part(imaginary)


def real(x: ArrayLike, /) -> Array:
    """A view of the real part: `x` itself, unless it is complex."""
    x = x if isinstance(x, Array) else settled(asarray(x))
    return _part(x, False) if x.dtype.kind == "c" else x


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary part, or zeros if `x` is not complex."""
    x = x if isinstance(x, Array) else settled(asarray(x))
    return _part(x, True) if x.dtype.kind == "c" else _imag(x)


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of each complex number."""
    return _angle(z) * (180 / math.pi) if deg else _angle(z)


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part that is not zero."""
    return imag(x) != 0


def isreal(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is zero."""
    return imag(x) == 0


def _real_infinities(x: ArrayLike) -> Array:
    if held(x).dtype.kind == "c":
        raise Unsupported("a complex infinity has no sign")
    return isinf(x)


def isposinf(x: ArrayLike) -> Array:
    """Whether each element is the positive infinity."""
    return _real_infinities(x) & ~_signbit(x)


def isneginf(x: ArrayLike) -> Array:
    """Whether each element is the negative infinity."""
    return _real_infinities(x) & _signbit(x)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """`x` with numbers for NaN and the infinities: by default 0 and the ends of the dtype's range."""
    most = float(np.finfo(float).max)
    result = _native.nan_to_num(
        x, nan, most if posinf is None else posinf, -most if neginf is None else neginf
    )
    if copy or not isinstance(x, Array | np.ndarray) or isinstance(x, Scalar):
        return result
    x[...] = result
    return x  # type: ignore[return-value]


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `abs(a - b)` is at most `atol + rtol * abs(b)`."""
    is_narrow = any(getattr(x, "itemsize", 8) < 8 for x in (a, b))
    if is_narrow and (hasattr(rtol, "dtype") or hasattr(atol, "dtype")):
        raise Unsupported("a tolerance would be rounded")
    if type(a) in (int, float, complex) and hasattr(b, "dtype"):
        a = asarray(a, result_type(a, b, 1.0))
    close = _native.isclose(a, b, rtol, atol)
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(_native.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements."""
    try:
        a1, a2 = held(a1), held(a2)
    except (ValueError, OverflowError) as error:
        raise Unsupported(error) from None
    return a1.shape == a2.shape and bool(
        _native.all((a1 == a2) | (isnan(a1) & isnan(a2)) if equal_nan else a1 == a2)
    )


def where(condition: ArrayLike, x1: Any = ..., x2: Any = ..., /) -> Any:
    """`x1` where `condition` is true, and `x2` elsewhere. Without them it is `nonzero`."""
    if x1 is ...:
        return tuple(_native.nonzero(condition))
    if x2 is ...:
        raise ValueError("either both or neither of x and y should be given")
    if x1 is None and x2 is None:
        # NumPy's signature shows these as the defaults, though it takes them for objects.
        return in_numpy("where", np.where, (condition, x1, x2), {})
    return select(condition, x1, x2)


def choose_first(condlist: Any, choicelist: Any, default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that is true, or else `default`."""
    if not 0 < len(condlist) == len(choicelist) or any(held(x).dtype.kind != "b" for x in condlist):
        raise Unsupported("there must be a mask for each choice")
    choices = [x if type(x) in (int, float, complex) else held(x) for x in (*choicelist, default)]
    result = asarray(
        choices.pop(),
        result_type(*choices, default if type(default) in (int, float, complex) else held(default)),
    )
    for condition, choice in zip(condlist[::-1], choices[::-1], strict=True):
        result = select(condition, choice, result)
    return result


def widening_clip(
    a: ArrayLike, min: ArrayLike | None = None, max: ArrayLike | None = None
) -> Array:
    """The values brought within `min` and `max`, in the dtype in which all three meet."""
    a = held(a)
    if a.dtype.kind in "iu":
        # A Python integer need not fit the dtype if it holds nothing back.
        limits = iinfo(a)
        min = None if type(min) is int and min <= limits.min else min
        max = None if type(max) is int and max >= limits.max else max
        bounds = [bound for bound in (min, max) if bound is not None]
        if all(type(bound) is int for bound in bounds):
            # Any other raises `RangeError`.
            asarray(bounds, dtype=a.dtype)
    return _native.clip(a, min, max)


def _bounds(a_min: Any, a_max: Any, min: Any, max: Any) -> tuple[Any, Any]:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("a bound is given twice")
    return min if a_min is None else a_min, max if a_max is None else a_max


def numpys_clip(
    a: ArrayLike, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Array:
    """`widening_clip`, with the names that NumPy's function has."""
    return widening_clip(a, *_bounds(a_min, a_max, min, max))


def clip(
    a: ArrayLike, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Array:
    """`a` brought within two bounds. A bound of its kind doesn't widen its dtype."""
    x = held(a)
    result = widening_clip(x, *_bounds(a_min, a_max, min, max))
    if result.dtype is x.dtype or result.dtype.kind != x.dtype.kind:
        return result
    if x.dtype.kind in "iu":
        result = _native.clip(result, iinfo(x).min, iinfo(x).max)
    return astype(result, x.dtype, copy=False)
