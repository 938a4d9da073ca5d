"""The standard's inspection API."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from . import _dtypes, _native
from ._types import Device, DType


class _Devices(tuple[str, ...]):
    """A list can be added to it, as the standard had one here until 2025, and SciPy's tests expect that."""

    def __add__(self, others: Iterable[Any]) -> tuple[Any, ...]:
        return (*self, *others)


class Info:
    """What this namespace offers."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return "cpu"

    def default_dtypes(self, *, device: Device = None) -> dict[str, DType]:
        _native.device(device)
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.dtype_named(complex),
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: Device = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes, which leave out `float16` and `bfloat16`."""
        _native.device(device)
        return {d.name: d for d in _dtypes.STANDARD if kind is None or _dtypes.isdtype(d, kind)}

    def devices(self) -> tuple[str, ...]:
        """The CPU, and each GPU that can be used."""
        found = ["cpu"]
        with suppress(RuntimeError, ValueError):
            found.extend(_native.device(f"gpu:{number}") for number in count())
        return _Devices(found)


def __array_namespace_info__() -> Info:
    """The namespace's capabilities, devices and dtypes."""
    return Info()
