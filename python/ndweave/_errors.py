"""The exceptions that Python and NumPy lack."""


class RangeError(OverflowError, ValueError):
    """A number doesn't fit a dtype. NumPy raises either of the bases, depending on the number."""

    # A traceback then shows the name by which to catch it.
    __module__ = "ndweave"


class Unsupported(TypeError):
    """A native function leaves this call to NumPy. Any `TypeError` does, and this one says why."""


class Masked(TypeError):
    """A masked array was to become a plain one, which would show the values that it hides."""
