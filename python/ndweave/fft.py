"""Discrete Fourier transforms, of any length."""

from ._table import fill as _fill

_fill(globals())
