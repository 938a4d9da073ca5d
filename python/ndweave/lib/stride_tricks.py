"""Views with any strides."""

from .._table import fill as _fill

_fill(globals())
