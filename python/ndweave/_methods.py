"""The methods of `Array` that are written in Python. Importing this attaches them."""

import math
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from operator import index
from types import GenericAlias, ModuleType
from typing import Any, SupportsIndex

import numpy as np

from . import (
    _elementwise,
    _native,
    _numpy_hooks,
    _ordering,
    _printing,
    _scalars,
    _table,
)
from ._conversion import DLPACK_CPU, DLPACK_CUDA
from ._dispatch import Function, Native
from ._errors import Unsupported
from ._fallback import can_share
from ._flags import Flags
from ._indices import Flat, compress
from ._manipulation import matrix_transpose, ravel, transpose
from ._native import Array, Scalar, asarray, bfloat16
from ._ndarray import ndarray
from ._types import ArrayLike, Device, DType, DTypeLike

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# The references to an array whose method is running: a variable, the call's, and that of `getrefcount`.
LONE_REFERENCES = 3


def _unpickle(data: Any, dtype: DType, shape: tuple[int, ...], order: str, device: str) -> Array:
    """Stored pickles call this by name, so its name, place and arguments must stay."""
    return asarray(_native.from_bytes(data, dtype, shape, order == "big"), device=device)


class Methods:
    """Lends its members to `Array`."""

    @property
    def mT(self: Any) -> Array:
        """A view with the last two axes swapped."""
        return matrix_transpose(self)

    @property
    def real(self: Any) -> Array:
        """A view of the real part: the array itself, unless it is complex."""
        return _elementwise.real(self)

    @real.setter
    def real(self: Any, values: ArrayLike) -> None:
        self.real[...] = values

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary part, or read-only zeros if the array is not complex."""
        part = _elementwise.imag(self)
        return part if self.dtype.kind == "c" or isinstance(self, Scalar) else part._read_only()

    @imag.setter
    def imag(self: Any, values: ArrayLike) -> None:
        self.imag[...] = values

    @property
    def flat(self: Any) -> Flat:
        """The elements in row-major order, to iterate over, read and write."""
        return Flat(self)

    @flat.setter
    def flat(self: Any, values: ArrayLike) -> None:
        Flat(self)[:] = values

    @property
    def flags(self: Any) -> Flags:
        """How its elements are laid out, and whether they can be written to."""
        return Flags(self)

    @property
    def data(self: Any) -> memoryview:
        """An export of its memory."""
        return memoryview(self)

    @property
    def ctypes(self: Any) -> Any:
        """An export of its memory, as `ctypes` takes one."""
        return np.asarray(self).ctypes

    @property
    def __array_interface__(self: Any) -> dict[str, Any]:
        """An export, which lasts as long as the dict does. Pillow reads the shape and the dtype from it."""
        if not can_share(self) or self._is_traced():
            raise AttributeError(
                "only an array whose memory NumPy can use has an `__array_interface__`"
            )
        export = self.__array__()
        return {**export.__array_interface__, "__ref": export}

    def setflags(self: Any, write: bool | None = None) -> None:
        """Makes it writable, or read-only."""
        if write is not None:
            Flags(self).writeable = write

    def view(self: Any, dtype: Any = ndarray, type: Any = ndarray) -> Array:
        """A view of all of it. NumPy makes one of another dtype or class, on the same memory."""
        if not all(given is ndarray or given is Array for given in (dtype, type)):
            raise Unsupported("it is to have another dtype or class")
        return self[...]  # type: ignore[no-any-return]

    def item(self: Any, *args: Any) -> Any:
        """The only element, or that at a row-major position or some indices, as a Python number."""
        if not args:
            return self._item()
        key = args[0] if len(args) == 1 else args
        return (self[key] if isinstance(key, tuple) else self.flat[index(key)])._item()

    def astype(
        self: Any,
        dtype: DTypeLike,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """As `ndweave.astype`. `casting` is NumPy's, and `order` is as in `copy`."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):  # type: ignore[arg-type]
            raise Unsupported(f"{self.dtype} cannot become {dtype} by the rule {casting!r}")
        result = asarray(
            self,
            float if dtype is None else dtype,
            None if order == "K" else order,
            copy=copy or None,
        )
        return result if type(self) is Array else result[()]

    def conj(self: Any, out: Array | None = None) -> Array:
        """The complex conjugate: the array itself, unless it is complex."""
        if out is not None:
            return _table.DISPATCH[np.conjugate](self, out)  # type: ignore[no-any-return]
        return _elementwise.conj(self) if self.dtype.kind == "c" else self

    conjugate = conj

    def fill(self: Any, value: ArrayLike) -> None:
        """Overwrites every element with one number."""
        if type(value) not in (int, float) and (shape := np.shape(value)):
            raise ValueError(f"fill takes one number, not shape {shape}: write to `a[...]`")
        self[slice(None) if self.ndim else ...] = value

    def sort(
        self: Any, axis: int = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> None:
        """Sorts each lane along `axis`, in place."""
        self[...] = _ordering.sort(self, index(axis), kind, stable=stable)

    def partition(self: Any, kth: Any, axis: int = -1) -> None:
        """As `ndweave.partition`, in place."""
        self[...] = _ordering.partition(self, kth, index(axis))

    def compress(self: Any, condition: ArrayLike, axis: int | None = None) -> Array:
        """As `ndweave.compress`."""
        return compress(condition, self, axis)

    def flatten(self: Any, order: str = "C") -> Array:
        """A copy of the elements as a vector."""
        return _native.copy(ravel(self, order))

    def _reshape_as(self: Any, shape: Any, order: str | None, copy: bool | None) -> Array:
        return _table.NAMESPACES[""]["reshape"](self, shape, order, copy=copy)  # type: ignore[no-any-return]

    def resize(self: Any, *shape: Any, refcheck: bool = True) -> None:
        """Gives an array that has no views another shape in place. It is cut, or filled up with zeros."""
        if not shape or shape[0] is None:
            return
        lengths = _native.empty(shape[0] if len(shape) == 1 else shape, bool).shape
        if (size := math.prod(lengths)) == self.size:
            self.shape = lengths
        elif refcheck and sys.getrefcount(self) > LONE_REFERENCES:
            raise ValueError(
                "cannot resize an array that may be referenced by another: use `resize`, or refcheck=False"
            )
        else:
            self._become(
                _native.pad(ravel(self)[:size], [(0, max(size - self.size, 0))], False)._reshape(
                    lengths, True
                )
            )

    def transpose(self: Any, *axes: Any) -> Array:
        """A view with the axes in this order, or else reversed."""
        return transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def to_device(self: Any, device: Device, /, *, stream: None = None) -> Array:
        """The array on `device`: itself if it is there already."""
        if stream is not None:
            raise ValueError("ndweave has one stream for each device, so `stream` must be None")
        return asarray(self, device=device)

    def to_numpy(
        self: Any, dtype: Any = None, copy: bool = False, na_value: Any = None
    ) -> np.ndarray[Any, Any]:
        """`numpy.asarray` of it, with any `na_value` for NaN. matplotlib and pandas call this."""
        values = self if na_value is None else _native.select(self != self, na_value, self)  # noqa: PLR0124
        return np.array(values, dtype=dtype, copy=copy or None)

    def tobytes(self: Any) -> bytes:
        """The elements' bytes, in row-major order."""
        return bytes(_native.Bytes(self))

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"the Array API's versions are {API_VERSIONS}, not {api_version!r}")
        return sys.modules["ndweave"]

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        """The same memory. A GPU's array gives a read-only copy, and `bfloat16` one in `float32`."""
        values = self
        if not can_share(self):
            if copy is False:
                raise ValueError(f"{self.dtype} on {self.device} cannot reach NumPy without a copy")
            widened = "float32" if self.dtype is bfloat16 else None
            values = asarray(self, dtype=widened, device="cpu")._read_only()
        return np.array(memoryview(values), dtype=dtype, copy=copy)

    def __array_wrap__(
        self: Any, array: Any, context: Any = None, return_scalar: bool = False
    ) -> Any:
        """Makes the result of a computation on this array one of ours."""
        result = _table.DISPATCH[np.asarray](array)
        return result[()] if return_scalar else result

    def __dlpack__(
        self: Any,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if tuple(dl_device or self.__dlpack_device__()) != DLPACK_CPU:
            raise BufferError("ndweave exports only to the CPU: ask for that, or use to_device")
        if stream is not None:
            raise ValueError("the CPU has no streams, so `stream` must be None")
        return _native.to_capsule(self, max_version is not None and max_version[0] >= 1, copy)

    def __dlpack_device__(self: Any, /) -> tuple[int, int]:
        kind, _, number = self.device.partition(":")
        return DLPACK_CPU if kind == "cpu" else (DLPACK_CUDA, int(number))

    def __reduce_ex__(
        self: Any, protocol: SupportsIndex
    ) -> tuple[Callable[..., Array], tuple[Any, ...]]:
        memory = _native.Bytes(self)
        data = pickle.PickleBuffer(memory) if int(protocol) >= 5 else bytes(memory)
        return _unpickle, (data, self.dtype, self.shape, sys.byteorder, self.device)

    def __copy__(self: Any) -> Any:
        return self.copy()

    def __deepcopy__(self: Any, memo: Any) -> Any:
        return self.copy()

    def __reversed__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self: Any, value: ArrayLike) -> bool:
        return bool(_native.any(self == value))

    def __divmod__(self: Any, other: ArrayLike) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self: Any, other: ArrayLike) -> tuple[Array, Array]:
        return other // self, other % self

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(self.item(), ndigits)

    def __format__(self: Any, spec: str) -> str:
        if spec and self.ndim:
            raise TypeError(f"only an array of rank 0 has a format, not shape {self.shape}")
        return format(self.item(), spec) if spec else str(self)

    __str__ = _printing.to_str
    __repr__ = _printing.to_repr
    _with_other = _numpy_hooks.with_other
    __array_function__ = _numpy_hooks.array_function
    __array_ufunc__ = _numpy_hooks.array_ufunc


def _numpys(name: str) -> Native:
    """NumPy's method, for its scalars as well as its arrays."""
    return wraps(getattr(np.ndarray, name))(
        lambda x, *args, **kwargs: getattr(x, name)(*args, **kwargs)
    )


# These take all of NumPy's arguments, and need no more than a call.
WHOLE = ("conj", "conjugate", "item", "resize", "setflags", "to_device", "transpose")

_members = {
    name: member
    for name, member in vars(Methods).items()
    if callable(member) or isinstance(member, property)
}
_members.update(_table.rows(_table.METHODS))
for name, theirs in vars(np.ndarray).items():
    is_method = callable(theirs) and not name.startswith("_")
    if is_method and name not in WHOLE and name not in vars(Array):
        _members[name] = Function(f"Array.{name}", _numpys(name), _members.get(name))
for name, member in _members.items():
    setattr(Array, name, member)
Array.__class_getitem__ = classmethod(GenericAlias)  # type: ignore[assignment, method-assign]
_scalars.keep_scalars()

# Dask compares this. It is that of NumPy's own arrays.
Array.__array_priority__ = 0.0
