"""What NumPy's own functions do with our arrays: the same as ours of those names. Dask and xarray call them."""

import operator
from collections.abc import Collection, Sequence
from datetime import timedelta
from numbers import Number
from typing import Any

import numpy as np

from ._dispatch import Native
from ._fallback import in_numpy
from ._native import Array, is_foreign
from ._table import DISPATCH

# The operators, by the names of their operations.
OPERATORS: dict[str, Native] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "pow": operator.pow,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
}
COMPARISONS = {
    "equal": "__eq__",
    "not_equal": "__ne__",
    "less": "__lt__",
    "less_equal": "__le__",
    "greater": "__gt__",
    "greater_equal": "__ge__",
}


def with_other(a: Any, b: Any, name: str, refusal: TypeError | None) -> Any:
    """An operator between one of our arrays and what ndweave cannot make one of, such as dates or a fraction."""
    other = b if isinstance(a, Array) else a
    # Another library's array has had its turn if it is on the left. One that has only a priority wants NumPy's.
    takes_its_turn = other is b and is_foreign(other) and not isinstance(other, np.ndarray)
    is_known = isinstance(other, Number | timedelta) or hasattr(other, "__array_priority__")
    if refusal is None and (takes_its_turn or (name in OPERATORS and not is_known)):
        return NotImplemented
    try:
        if name in OPERATORS:
            return in_numpy(name, OPERATORS[name], (a, b), {})
        return in_numpy(name, lambda x, y: getattr(x, COMPARISONS[name])(y), (a, b), {})
    except TypeError as error:
        raise refusal or error from None


def array_function(
    self: Array, func: Native, types: Collection[type], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    if len(types) > 1 and not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    # By this Dask asks whether its chunks can hold records. If they could, `unique` would use NumPy's.
    if func is np.empty_like and not self.size and isinstance(kwargs.get("dtype"), list):
        return NotImplemented
    if (ours := DISPATCH.get(func)) is not None:
        return ours(*args, **kwargs)
    return in_numpy(f"{func.__module__}.{func.__name__}".removeprefix("numpy."), func, args, kwargs)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    operands = (*inputs, *kwargs.get("out", ()))
    if any(is_foreign(x) and not isinstance(x, np.ndarray) for x in operands):
        return NotImplemented
    # A number doesn't make another library's array ours: pandas expects NumPy's back.
    if Array not in map(type, operands) and any(isinstance(x, np.ndarray) for x in operands):
        numbers = {k: np.asarray(x)[()] if isinstance(x, Array) else x for k, x in kwargs.items()}
        return getattr(ufunc, method)(
            *(np.asarray(x)[()] if isinstance(x, Array) else x for x in inputs), **numbers
        )
    if (ours := DISPATCH.get(ufunc)) is None:
        return in_numpy(ufunc.__name__, getattr(ufunc, method), inputs, kwargs)
    return (ours if method == "__call__" else getattr(ours, method))(*inputs, **kwargs)
