"""Random arrays. A seed gives the same values as in Rust, which are not NumPy's."""

from ._table import fill as _fill

_fill(globals())
