"""The kinds of argument that functions take."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ._native import Array, BFloat16

Number: TypeAlias = bool | int | float | complex
# Anything but an `Array` is copied into one first.
ArrayLike: TypeAlias = Array | Number | np.ndarray[Any, Any] | np.generic | Sequence[Any]
DType: TypeAlias = np.dtype[Any] | BFloat16
DTypeLike: TypeAlias = DType | type | str
Device: TypeAlias = str | None
Lengths: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | Sequence[int] | None
Location: TypeAlias = str | PathLike[str]
