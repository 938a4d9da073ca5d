"""NumPy's functions as ndweave offers them.

Each calls its *native* function, which takes the first few of NumPy's arguments in their order and some
others by name. If that refuses the arguments, or if there is none, the call is left to NumPy.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from inspect import Parameter, Signature, signature
from typing import Any, Self

from numpy.linalg import LinAlgError

from . import _native
from ._errors import Masked
from ._fallback import in_numpy
from ._native import Array, is_foreign

BAD_VALUES = (IndexError, OverflowError, ValueError)

Native = Callable[..., Any]
Args = tuple[Any, ...]
Keywords = dict[str, Any]

# These change nothing for our arrays, which have no subclasses and which no function overwrites unasked.
IDLE = ("subok", "overwrite_input")
# What these refuse is not for NumPy to try. It would read beyond an array, or take a damaged file.
FINAL = ("lib.stride_tricks.as_strided", "load")
BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def _is_default(value: Any, default: Any) -> bool:
    is_simple = type(value) is type(default) and isinstance(value, str | int | float)
    return value is default or (is_simple and value == default)


def _signature(function: Native | None) -> Signature | None:
    with suppress(TypeError, ValueError):
        return signature(function)  # type: ignore[arg-type]
    return None


class Function(_native.Function):
    """One of NumPy's functions or methods, which ndweave computes if it can."""

    # Whether `_errstate.py` has left everything to NumPy for now.
    _is_suspended = False

    def __new__(
        cls, path: str, theirs: Native, native: Native | None, *, converts: bool = False
    ) -> Self:
        """One that `converts` takes any library's array for plain values."""
        return super().__new__(cls, path, native, None, not converts)

    def __init__(
        self, path: str, theirs: Native, native: Native | None, *, converts: bool = False
    ) -> None:
        self._path, self._theirs, self._native, self._converts = path, theirs, native, converts
        module, _, self.__name__ = path.rpartition(".")
        is_method = module == "Array"
        self.__qualname__ = path if is_method else self.__name__
        self.__module__ = f"ndweave.{module}" if module and not is_method else "ndweave"
        self.__doc__ = getattr(native, "__doc__", None) or theirs.__doc__

    def __repr__(self) -> str:
        return f"<function ndweave.{self._path}>"

    def __reduce__(self) -> str:
        return self.__qualname__

    @cached_property
    def __signature__(self) -> Signature | None:
        """NumPy's, with any keywords that only the native function has."""
        theirs, ours = _signature(self._theirs), _signature(self._native)
        if theirs is None or ours is None:
            return theirs or ours
        parameters = [*theirs.parameters.values()]
        rest = (
            [parameters.pop()]
            if parameters and parameters[-1].kind is Parameter.VAR_KEYWORD
            else []
        )
        more = [
            p.replace(annotation=p.empty)
            for p in ours.parameters.values()
            if p.kind is Parameter.KEYWORD_ONLY and p.name not in theirs.parameters
        ]
        return Signature([*parameters, *more, *rest])

    def __eq__(self, other: object) -> bool:
        """A class that takes part in NumPy's dispatch compares NumPy's function with ours."""
        return other is self or other is self._theirs

    def __hash__(self) -> int:
        return hash(self._theirs)

    def _otherwise(self, args: Args, kwargs: Keywords, refusal: Exception | None) -> Any:
        """Takes a call that the native function has refused, or has not been given."""
        if isinstance(refusal, Masked) and self._converts:
            raise refusal
        may_try = self._native is not None and not any(map(is_foreign, (*args, *kwargs.values())))
        if may_try and isinstance(refusal, TypeError | None):
            try:
                if (result := self._again(args, kwargs)) is not NotImplemented:
                    return result
            except (TypeError, *BAD_VALUES) as error:
                refusal = error
        if isinstance(refusal, BAD_VALUES):
            return self._despite(refusal, args, kwargs)
        try:
            return in_numpy(self._path, self._theirs, args, kwargs)
        except TypeError as error:
            if refusal is not None:
                error.add_note(f"ndweave left `{self._path}` to NumPy: {refusal}")
            raise

    def _despite(self, refusal: Exception, args: Args, kwargs: Keywords) -> Any:
        """NumPy's result for values that were refused, or else an error of the class that it raises."""
        if self._converts or self._path in FINAL or isinstance(refusal, LinAlgError):
            raise refusal
        try:
            return in_numpy(self._path, self._theirs, args, kwargs)
        except (*BAD_VALUES, ZeroDivisionError) as error:
            if not isinstance(refusal, type(error)):
                raise error from refusal
        except (TypeError, MemoryError):
            pass
        raise refusal

    def _again(self, args: Args, kwargs: Keywords) -> Any:
        """Calls the native function without `out` and the arguments that change nothing, if there are any."""
        if self.__signature__ is None or self._native is None:
            return NotImplemented
        given = self.__signature__.bind(*args, **kwargs).arguments
        out, positional, named, is_in_line = given.pop("out", None), [], {}, True
        for name, parameter in self.__signature__.parameters.items():
            if name not in given or name in IDLE or _is_default(given[name], parameter.default):
                is_in_line = False
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                positional.extend(given[name])
            elif parameter.kind is Parameter.VAR_KEYWORD:
                named.update(given[name])
            elif is_in_line and parameter.kind in BY_POSITION:
                positional.append(given[name])
            else:
                named[name] = given[name]
        is_same = len(positional) == len(args) and named.keys() == kwargs.keys()
        if is_same or not (out is None or (type(out) is Array and "dtype" not in given)):
            return NotImplemented
        result = self._native(*positional, **named)
        if out is None:
            return result
        # Otherwise NumPy's rules differ from one function to the next.
        if (result.shape, result.dtype) != (out.shape, out.dtype):
            return NotImplemented
        out[...] = result
        return out
