"""The dtypes, and questions about them."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from . import _native
from ._native import Array, bfloat16
from ._types import ArrayLike, DType, DTypeLike

bool_, int64, uint64 = np.dtype("bool"), np.dtype("int64"), np.dtype("uint64")
float32, float64, complex64 = np.dtype("float32"), np.dtype("float64"), np.dtype("complex64")

STANDARD = (
    bool_,
    *(np.dtype(f"{kind}{bits}") for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(float32, float64, complex64, np.dtype("complex128")),
)

KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def dtype_named(dtype: object) -> DType:
    """The dtype that `numpy.dtype` would make of this, or `bfloat16`."""
    return _native.promote(dtype, dtype)


def dtype_of(thing: ArrayLike | DTypeLike) -> DType:
    """The dtype that an array has, or would have as one of ours, or the one that `thing` names."""
    if isinstance(thing, np.ndarray | np.generic):
        return dtype_named(thing.dtype.newbyteorder("="))
    return thing.dtype if isinstance(thing, Array) else dtype_named(thing)


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> DType:
    """The dtype in which these arrays, dtypes and Python numbers meet."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs an array or a dtype")
    numbers = [type(x) for x in arrays_and_dtypes if type(x) in (bool, int, float, complex)]
    dtypes = [dtype_of(x) for x in arrays_and_dtypes if type(x) not in numbers]
    # From the highest kind down, as int8 and uint8 each fit float16, but together don't.
    dtypes.sort(key=lambda dtype: dtype.kind not in "fc")
    result = reduce(_native.promote, dtypes, dtype_of(bool_))
    if complex in numbers and result.kind == "f":
        return _native.promote(result, complex64)
    for number, kinds_below in (complex, "biu"), (float, "biu"), (int, "b"):
        if number in numbers and result.kind in kinds_below:
            return dtype_of(number)
    return result


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion would turn `from_` into `to`."""
    return _native.promote(dtype_of(from_), to) is dtype_named(to)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is of a kind such as "integral", is a certain dtype, or is any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return dtype_of(dtype) is dtype_of(kind)
    if kind not in KINDS:
        raise ValueError(f"a kind is one of {list(KINDS)}, not {kind!r}")
    return dtype_of(dtype).kind in KINDS[kind]


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's name for `smallest_normal`."""
        return self.smallest_normal

    def __getattr__(self, name: str) -> Any:
        """The rest of what NumPy's `finfo` has, such as `resolution`."""
        if name.startswith("_") or name == "dtype" or not isinstance(self.dtype, np.dtype):
            raise AttributeError(name)
        return getattr(np.finfo(self.dtype), name)


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating-point dtype, or of a complex one's parts."""
    dtype = dtype_of(type)
    if dtype.kind not in "fc":
        raise ValueError(f"finfo needs a floating-point dtype, not {dtype}")
    if dtype.kind == "c":
        dtype = float32 if dtype is complex64 else float64
    fraction = 7 if dtype is bfloat16 else {2: 10, 4: 23, 8: 52}[dtype.itemsize]
    bits = 8 * dtype.itemsize
    greatest_exponent = 2 ** (bits - fraction - 2) - 1
    eps = 2.0**-fraction
    most = (2 - eps) * 2.0**greatest_exponent
    return FloatInfo(bits, eps, most, -most, 2.0 ** (1 - greatest_exponent), dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    bits = 8 * dtype.itemsize
    least = 0 if dtype.kind == "u" else -(2 ** (bits - 1))
    return IntegerInfo(bits, least + 2**bits - 1, least, dtype)


def isscalar(element: Any) -> bool:
    """Whether `element` is one number or one text, and no array."""
    return isinstance(element, _native.Scalar) or np.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of `x` is complex."""
    return _native.asarray(x).dtype.kind == "c"


def isrealobj(x: Any) -> bool:
    """Whether the dtype of `x` is not complex."""
    return not iscomplexobj(x)
