"""The class of the scalars of each dtype, which also names that dtype. The native half makes their instances."""

import math
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from . import _native
from ._dtypes import STANDARD
from ._native import Array, asarray, bfloat16
from ._types import DType


class _ScalarType(type):
    """Lets a class stand for its dtype, and derive from `np.floating` or its like.

    Those classes are abstract, hold no data, and are registered with `numbers`. pandas knows a number
    by them alone, while SciPy and scikit-learn take any `np.generic` for NumPy's, and would refuse to
    mix it with our arrays. So that one is left out.
    """

    def mro(cls) -> list[type]:
        return [base for base in super().mro() if base is not np.generic]


class StandingForMore(type):
    """Has `isinstance` follow a metaclass's own rule for subclasses."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return issubclass(type(instance), cls)


class _Named(_ScalarType, StandingForMore):
    dtype: Any

    def __eq__(cls, other: object) -> bool:
        is_dtype = isinstance(other, np.dtype | str) or other is getattr(cls.dtype, "type", cls)
        return cls is other or (is_dtype and cls.dtype == other)

    def __hash__(cls) -> int:
        return hash(cls.dtype)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or subclass is getattr(cls.dtype, "type", None)

    def __getattr__(cls, name: str) -> Any:
        if name in ("char", "kind", "name", "type"):
            return getattr(cls.dtype, name)
        raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")

    @property
    def itemsize(cls) -> Any:
        return cls.dtype.itemsize

    @property
    def real(cls) -> Any:
        """The class has none, or `assert_equal` would take that of a complex dtype for an array."""
        raise AttributeError

    imag = real


class _Scalar(_native.Scalar, metaclass=_ScalarType):
    """Python's habits for numbers."""

    __slots__ = ()
    __new__ = staticmethod(_native.number)  # type: ignore[assignment]
    __iter__: Any = None
    __len__: Any = None

    @property
    def T(self) -> Array:
        """The scalar itself."""
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return operator.getitem, (asarray(self), ())

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.item()) if ndigits is None else self.round(ndigits)


def _keeping_scalar(method: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(method)
    def keeping(*args: Any, **kwargs: Any) -> Array:
        result = method(*args, **kwargs)
        return result[()] if type(result) is Array and not result.ndim else result

    return keeping


def keep_scalars() -> None:
    """Makes the methods that would give an array of rank 0 give a scalar. `Array` must have them by now."""
    for name in "byteswap", "copy", "reshape", "squeeze", "to_device", "transpose", "view":
        setattr(_Scalar, name, _keeping_scalar(getattr(Array, name)))


class _Real(_Scalar):
    __slots__ = ()

    def __trunc__(self) -> int:
        return int(self)

    def __floor__(self) -> Any:
        return math.floor(self.item())

    def __ceil__(self) -> Any:
        return math.ceil(self.item())

    def as_integer_ratio(self) -> Any:
        """The fraction that it is exactly, in lowest terms."""
        return self.item().as_integer_ratio()

    def is_integer(self) -> bool:
        """Whether it is a whole number."""
        return float(self.item()).is_integer()


class Bool(_Scalar):
    """A `bool` scalar."""

    __slots__ = ()


class _Integer(_Real):
    __slots__ = ()
    denominator = 1

    @property
    def numerator(self) -> Any:
        return int(self)

    def bit_count(self) -> int:
        """The number of ones in its magnitude."""
        return int(self).bit_count()


class Signed(_Integer, np.signedinteger):  # type: ignore[misc]
    """A scalar of a signed integer dtype."""

    __slots__ = ()


class Unsigned(_Integer, np.unsignedinteger):  # type: ignore[misc]
    """A scalar of an unsigned integer dtype."""

    __slots__ = ()


class Floating(_Real, np.floating):  # type: ignore[misc]
    """A scalar of a real floating-point dtype."""

    __slots__ = ()


class Complex(_Scalar, np.complexfloating):  # type: ignore[misc]
    """A scalar of a complex dtype."""

    __slots__ = ()


def _class(dtype: DType) -> type:
    kind = {"b": Bool, "i": Signed, "u": Unsigned, "f": Floating, "c": Complex}[dtype.kind]
    # pandas takes a column's dtype from the class of a scalar.
    return _Named(dtype.name, (kind,), {"__slots__": (), "__module__": "ndweave", "dtype": dtype})


DTYPES: tuple[DType, ...] = (*STANDARD, np.dtype("float16"), bfloat16)
CLASSES = {dtype: _class(dtype) for dtype in DTYPES}
for _dtype, _cls in CLASSES.items():
    _native.register(_dtype, _cls)


class _Either(StandingForMore):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, np.generic | _Scalar)


class generic(np.generic, metaclass=_Either):
    """Its instances are our scalars and NumPy's."""


def standing_for(theirs: type[np.generic]) -> type:
    """Our class for the dtype of one of NumPy's, or that itself if it is abstract or we lack the dtype."""
    if theirs is np.generic:
        return generic
    is_concrete = theirs in np.sctypeDict.values() and np.dtype(theirs).kind in "biufc"
    return CLASSES.get(np.dtype(theirs), theirs) if is_concrete else theirs
