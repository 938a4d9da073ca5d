"""NumPy's handling of floating-point errors.

Our kernels give infinities and NaN in silence. So while a program asks for an error to be raised or
reported, operators and functions are left to NumPy. Their slots are swapped for that time, and cost nothing at any other.
"""

import operator
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any

import numpy as np

from ._dispatch import Function
from ._fallback import in_numpy
from ._native import Array, Scalar

SILENT = {"ignore", "warn"}
OPERATORS = ("add", "floordiv", "matmul", "mod", "mul", "pow", "sub", "truediv")


def _call(self: Function, *args: Any, **kwargs: Any) -> Any:
    if self._converts:
        return super(Function, self).__call__(*args, **kwargs)
    return in_numpy(self._path, self._theirs, args, kwargs)


def _operator(name: str, form: str) -> Callable[[Array, Any], Any]:
    def method(self: Array, other: Any) -> Any:
        is_in_place = form == "i" and not isinstance(self, Scalar)
        function = getattr(operator, f"__{'i' * is_in_place}{name}__")
        return in_numpy(name, function, (other, self) if form == "r" else (self, other), {})

    return method


_METHODS = [
    (name, form)
    for name in OPERATORS
    for form in ("", "r", "i")
    if f"__{form}{name}__" in vars(Array)
]
_OWN = {f"__{form}{name}__": vars(Array)[f"__{form}{name}__"] for name, form in _METHODS}
_NUMPYS = {f"__{form}{name}__": _operator(name, form) for name, form in _METHODS}
# The `errstate` blocks that have asked for more than silence, and `seterr` if it has.
_askers: set[object] = set()
_lock = Lock()


def _update(asker: object, asks: bool) -> None:
    with _lock:
        before = bool(_askers)
        (_askers.add if asks else _askers.discard)(asker)
        if bool(_askers) != before:
            for name, method in (_NUMPYS if _askers else _OWN).items():
                setattr(Array, name, method)
            Function._is_suspended = bool(_askers)
            if _askers:
                Function.__call__ = _call  # type: ignore[assignment, method-assign]
            else:
                del Function.__call__


def _is_asked() -> bool:
    return not SILENT.issuperset(np.geterr().values())


def seterr(*args: Any, **kwargs: Any) -> Any:
    """NumPy's `seterr`. Any mode but "ignore" and "warn" leaves all arithmetic to NumPy."""
    before = np.seterr(*args, **kwargs)
    _update(seterr, _is_asked())
    return before


class errstate(np.errstate):
    """NumPy's `errstate`. Any mode but "ignore" and "warn" leaves all arithmetic to NumPy."""

    def __enter__(self) -> None:
        super().__enter__()
        _update(self, _is_asked())

    def __exit__(self, *exception: object) -> None:
        super().__exit__(None, None, None)
        _update(self, False)
        if not _is_asked():
            _update(seterr, False)

    def __call__(self, function: Any) -> Any:
        def watched(*args: Any, **kwargs: Any) -> Any:
            _update(call := object(), _is_asked())
            try:
                return function(*args, **kwargs)
            finally:
                _update(call, False)

        return super().__call__(wraps(function)(watched))
