"""The class that a program means by `np.ndarray`."""

from contextlib import suppress
from typing import Any

import numpy as np

from ._fallback import in_numpy
from ._native import Array
from ._scalars import StandingForMore


class _Either(StandingForMore):
    def __subclasscheck__(cls, subclass: type) -> bool:
        if cls is not ndarray:
            return super().__subclasscheck__(subclass)
        return subclass is Array or issubclass(subclass, np.ndarray)

    def __eq__(cls, other: object) -> bool:
        return cls is other or (cls is ndarray and (other is Array or other is np.ndarray))

    def __hash__(cls) -> int:
        return hash(Array) if cls is ndarray else id(cls)


class ndarray(np.ndarray[Any, Any], metaclass=_Either):
    """Its instances are our arrays and NumPy's, which other libraries give, but no scalars.

    Calling it makes one of ours. A class that derives from it is one of NumPy's arrays.
    """

    __module__ = "ndweave"

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not ndarray:
            return super().__new__(cls, *args, **kwargs)
        with suppress(TypeError):
            return Array(*args, **kwargs)
        return in_numpy("ndarray", np.ndarray, args, kwargs)
