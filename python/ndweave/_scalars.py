"""The class of the scalars of each dtype. The native half makes their instances."""

import math
import operator
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ClassVar

import numpy as np

from . import _native
from ._conversion import asarray
from ._native import Array
from ._types import DType


class _NotGeneric(type):
    """Lets a class derive from `np.floating` or its like, without being one of NumPy's scalars.

    Those classes are abstract, hold no data, and are registered with `numbers`. pandas knows a number
    by them alone, while SciPy and scikit-learn take any `np.generic` for NumPy's, and would refuse to
    mix it with our arrays.
    """

    def mro(cls) -> list[type]:
        return [base for base in super().mro() if base is not np.generic]


class _Scalar(_native.Scalar):
    """Python's habits for numbers."""

    __slots__ = ()
    __hash__: ClassVar[Any] = _native.Scalar._hash
    __iter__: Any = None
    __len__: Any = None

    def __new__(cls, value: Any = 0) -> Any:
        """`type(x)(value)` is how generic code, such as `statistics`, makes a number like `x`."""
        return asarray(value, dtype=cls.dtype).reshape(())[()]  # type: ignore[arg-type]

    @property
    def T(self) -> Array:
        """The scalar itself."""
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return operator.getitem, (asarray(self), ())


def _keeping_scalar(method: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(method)
    def keeping(*args: Any, **kwargs: Any) -> Array:
        result = method(*args, **kwargs)
        return result if result.ndim else result[()]

    return keeping


for _name in "copy", "reshape", "squeeze", "to_device", "transpose":
    setattr(_Scalar, _name, _keeping_scalar(getattr(Array, _name)))

# `x += 1` makes a new scalar, and leaves the old one to whoever else has it.
for _name in vars(Array):
    if _name.startswith("__i") and (_plain := vars(Array).get(f"__{_name[3:]}")):
        setattr(_Scalar, _name, _plain)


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


class Integer(_Real, np.integer, metaclass=_NotGeneric):  # type: ignore[misc]
    """A scalar of an integer dtype."""

    __slots__ = ()
    denominator = 1

    @property
    def numerator(self) -> Any:
        return int(self)

    def bit_count(self) -> int:
        """The number of ones in its magnitude."""
        return int(self).bit_count()


class Floating(_Real, np.floating, metaclass=_NotGeneric):  # type: ignore[misc]
    """A scalar of a real floating-point dtype."""

    __slots__ = ()


class Complex(_Scalar, np.complexfloating, metaclass=_NotGeneric):  # type: ignore[misc]
    """A scalar of a complex dtype."""

    __slots__ = ()


def maker_of(dtype: DType) -> Callable[[Array], Array]:
    """What makes a scalar of an array of rank 0 and this dtype."""
    kind = {"b": Bool, "i": Integer, "u": Integer, "f": Floating, "c": Complex}[dtype.kind]
    # pandas takes a column's dtype from the class of a scalar.
    members = {"__slots__": (), "__module__": __name__, "dtype": dtype}
    return partial(_native.Scalar.__new__, type(dtype.name, (kind,), members))
