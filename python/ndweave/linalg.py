"""Linear algebra. The last two axes are a matrix, and leading axes are a batch."""

from ._table import fill as _fill

_fill(globals())
