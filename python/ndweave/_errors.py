"""The one exception that Python and NumPy lack."""


class RangeError(OverflowError, ValueError):
    """A number doesn't fit a dtype. NumPy raises either of the bases, depending on the number."""

    # A traceback then shows the name by which to catch it.
    __module__ = "ndweave"
