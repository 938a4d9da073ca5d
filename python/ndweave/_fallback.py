"""Leaving a call to NumPy, which works on the arrays' own memory, and counting such calls."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import GeneratorType
from typing import Any

import numpy as np

from . import _native
from ._native import Array, Scalar, bfloat16


class Profile:
    """The calls that were left to NumPy. `fallbacks` has the number of calls for each name."""

    def __init__(self) -> None:
        self.fallbacks: Counter[str] = Counter()

    def __str__(self) -> str:
        lines = (f"{count:>8}  {name}" for name, count in self.fallbacks.most_common())
        return "\n".join(["calls left to NumPy:" + ("" if self.fallbacks else " none"), *lines])

    __repr__ = __str__


_PROFILES: list[Profile] = []


@contextmanager
def profile() -> Iterator[Profile]:
    """Counts the calls that any thread leaves to NumPy within a `with` block."""
    _PROFILES.append(found := Profile())
    try:
        yield found
    finally:
        _PROFILES.remove(found)


def can_share(x: Array) -> bool:
    """Whether NumPy can use the memory of `x`."""
    return x.dtype is not bfloat16 and x.device == "cpu"


def _root(array: np.ndarray[Any, Any]) -> Any:
    """What owns the memory of `array`."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array if array.base is None else array.base


class _Exchange:
    """The arrays of one call, on their way to NumPy and back."""

    def __init__(self) -> None:
        # NumPy's array for each of ours, and the one that each of the caller's came from, by their ids.
        self._exports: dict[int, np.ndarray[Any, Any]] = {}
        self._given: dict[int, Any] = {}
        self._roots: set[int] = set()
        # Those that NumPy can only have a copy of, with its bytes before the call.
        self._copies: list[tuple[Array, np.ndarray[Any, Any], bytes]] = []
        self._device = "cpu"

    def exported(self, thing: Any) -> Any:
        if isinstance(thing, Scalar):
            return np.asarray(thing)[()]
        if isinstance(thing, Array):
            if id(thing) not in self._exports:
                self._exports[id(thing)] = export = self._export(thing)
                self._given[id(export)] = thing
            return self._exports[id(thing)]
        if isinstance(thing, np.ndarray):
            self._given[id(thing)] = thing
            self._roots.add(id(_root(thing)))
        elif type(thing) in (list, tuple, deque) and not _SIMPLE.issuperset(map(type, thing)):
            return type(thing)(map(self.exported, thing))
        return thing

    def _export(self, x: Array) -> np.ndarray[Any, Any]:
        if can_share(x):
            return np.asarray(x)
        copy = np.array(x)
        copy.flags.writeable = x._is_writable()
        self._copies.append((x, copy, copy.tobytes()))
        self._device = self._device if x.device == "cpu" else x.device
        return copy

    def write_back(self) -> None:
        for x, copy, before in self._copies:
            if copy.tobytes() != before:
                x[...] = copy

    def imported(self, thing: Any) -> Any:
        if id(thing) in self._given:
            return self._given[id(thing)]
        if type(thing) is np.ndarray or isinstance(thing, np.generic):
            return self._import(thing) if thing.dtype in _DTYPES else thing
        if type(thing) in (list, tuple):
            return type(thing)(map(self.imported, thing))
        if isinstance(thing, tuple) and hasattr(thing, "_make"):
            return thing._make(map(self.imported, thing))
        return thing

    def _import(self, theirs: Any) -> Any:
        if isinstance(theirs, np.generic):
            return _native.convert(theirs, None, self._device)[()]
        # A view stays one. Memory that is the result's alone is copied, since work on shared memory cannot wait.
        root = _root(theirs)
        if id(root) in self._roots or not isinstance(root, np.ndarray):
            shared = _native.share(theirs)
            return theirs if shared is None else shared
        is_turned = theirs.flags.fnc
        ours = _native.convert(theirs.T if is_turned else theirs, None, self._device)
        ours = ours.T if is_turned else ours
        is_view = any(root is copy for _, copy, _ in self._copies)
        return ours._read_only() if is_view or not theirs.flags.writeable else ours


_SIMPLE = {bool, int, float, complex, str}
# NumPy's letters for the dtypes that we have.
CODES = "?bhilqBHILQefdFD"
_DTYPES = {np.dtype(code) for code in CODES}


def _flattened(things: Sequence[Any]) -> Iterator[Any]:
    """Each thing, or the items of one that is a list of more than numbers."""
    for thing in things:
        yield from (
            thing
            if type(thing) in (list, tuple) and not _SIMPLE.issuperset(map(type, thing))
            else [thing]
        )


def in_numpy(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """What NumPy's `function` gives, with our arrays and scalars for those of a dtype that we have."""
    for running in _PROFILES:
        running.fallbacks[name] += 1
    exchange = _Exchange()
    # By its public name it would come back to us if an array were hidden in some container.
    given = _flattened([*args, *kwargs.values()])
    if not any(_native.is_foreign(x) or isinstance(x, GeneratorType) for x in given):
        function = getattr(function, "_implementation", function)
    result = function(
        *map(exchange.exported, args), **{key: exchange.exported(x) for key, x in kwargs.items()}
    )
    exchange.write_back()
    return exchange.imported(result)


class vectorize(np.vectorize):
    """NumPy's way to call a Python function on each element, which gives our arrays."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return in_numpy("vectorize", super().__call__, args, kwargs)
