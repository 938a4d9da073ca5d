"""`stride_tricks`, and the rest of `numpy.lib` as it is."""

import numpy.lib

from . import stride_tricks

__all__ = ["stride_tricks"]


def __getattr__(name: str) -> object:
    if name not in numpy.lib.__all__:
        raise AttributeError(f"module 'ndweave.lib' has no attribute {name!r}")
    return getattr(numpy.lib, name)
