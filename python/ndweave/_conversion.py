"""Making arrays from other objects."""

from typing import Any

from . import _native
from ._dtypes import dtype_named
from ._native import Array, Scalar, asarray
from ._types import ArrayLike, Device, DTypeLike

DLPACK_CPU = (1, 0)
DLPACK_CUDA = 2
# Our kind of device for each of DLPack's. 3 is main memory that CUDA pins, and 13 what it manages.
DLPACK_KINDS = {DLPACK_CPU[0]: "cpu", 3: "cpu", DLPACK_CUDA: "gpu", 13: "gpu"}


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device = None) -> Array:
    """`x` in another dtype. A float saturates an integer dtype, and NaN becomes 0 there."""
    result = asarray(asarray(x), dtype=dtype_named(dtype), device=device, copy=copy or None)
    return result[()] if isinstance(x, Scalar) else result


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """`a` in row-major order, with at least one axis. It is copied only if need be."""
    return _native.array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """`a` in column-major order, with at least one axis. It is copied only if need be."""
    return _native.array(a, dtype, copy=None, order="F", ndmin=1)


def from_dlpack(x: Any, /, *, device: Device = None, copy: bool | None = None) -> Array:
    """An array of the values that `x` exports through DLPack, by default on the same device.

    As in `asarray`, they are copied unless `copy` is `False`.
    """
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    export, (code, number) = x.__dlpack__, x.__dlpack_device__()
    kind, must_share = DLPACK_KINDS.get(code), copy is not None and not copy
    if device is None:
        if kind is None:
            raise BufferError(f"ndweave lacks DLPack's device {code}: pass device='cpu' for a copy")
        device = "cpu" if kind == "cpu" else f"gpu:{number}"
    device = _native.device(device)
    if must_share and (kind, device) != ("cpu", "cpu"):
        raise BufferError("only main memory can be shared with another library")
    options = {"dl_device": DLPACK_CPU} if kind != "cpu" else {"copy": False} if must_share else {}
    try:
        capsule = export(max_version=(1, 0), **options)
    except TypeError:
        if kind != "cpu":
            raise BufferError(
                "its library cannot export to main memory: move it there first"
            ) from None
        capsule = export()
    return asarray(_native.from_capsule(capsule, not must_share), device=device)
