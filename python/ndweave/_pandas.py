"""Has pandas make a column of our scalars as it does one of NumPy's.

It infers a dtype in compiled code, which knows a truth value only by its class. A mask that `apply` had made
would be a column of objects, and pandas would take those for the labels 0 and 1.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from pandas._libs import lib  # type: ignore[import-untyped]

from ._native import Array


def _is_number(x: Any) -> bool:
    return isinstance(x, Array) and not x.ndim


def _with_numpys_scalars(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def infer(*args: Any, **kwargs: Any) -> Any:
        column = function(*args, **kwargs)
        is_of_objects = type(column) is np.ndarray and column.dtype == object and column.ndim == 1
        if is_of_objects and kwargs.get("convert", True) and _has_ours(column):
            numbers = (np.asarray(x)[()] if _is_number(x) else x for x in column)
            return _infer(np.fromiter(numbers, object, len(column)))
        return column

    return infer


def _has_ours(column: np.ndarray[Any, Any]) -> bool:
    """It stops at the first value that is no truth value, so a column of text costs nothing."""
    return _is_number(next((x for x in column if not isinstance(x, bool | np.bool)), None))


_infer = lib.maybe_convert_objects
lib.map_infer, lib.maybe_convert_objects = map(_with_numpys_scalars, (lib.map_infer, _infer))
