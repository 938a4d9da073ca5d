"""Making arrays from other objects."""

from typing import Any

from . import _native
from ._dtypes import dtype_named
from ._native import Array
from ._types import ArrayLike, Device, DTypeLike

DLPACK_CPU = (1, 0)


def asarray(
    obj: ArrayLike | Any,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: Device = None,
    copy: bool | None = None,
) -> Array:
    """An array of the values in a number, nested lists, a buffer or another array.

    Memory that is not ndweave's is always copied, since deferred work must not see a later write.
    """
    if isinstance(obj, Array):
        is_alike = dtype is None or dtype_named(dtype) is obj.dtype
        if is_alike and (device is None or _native.device(device) == obj.device):
            return _native.copy(obj) if copy else obj
    if copy is not None and not copy:
        raise ValueError("only an ndweave array of the same dtype and device needs no copy")
    return _native.convert(obj, dtype, device)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device = None) -> Array:
    """`x` in another dtype. A float saturates an integer dtype, and NaN becomes 0 there."""
    return asarray(asarray(x), dtype=dtype_named(dtype), device=device, copy=copy or None)


def from_dlpack(x: Any, /, *, device: Device = None, copy: bool | None = None) -> Array:
    """An array of the values that `x` exports through DLPack. They are copied, as in `asarray`."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    export, source = x.__dlpack__, x.__dlpack_device__()
    if copy is not None and not copy:
        raise BufferError("ndweave always copies another library's memory")
    try:
        elsewhere = {} if source[0] == DLPACK_CPU[0] else {"dl_device": DLPACK_CPU}
        capsule = export(max_version=(1, 0), **elsewhere)
    except TypeError:
        capsule = export()
    return asarray(_native.from_capsule(capsule), device=device)
