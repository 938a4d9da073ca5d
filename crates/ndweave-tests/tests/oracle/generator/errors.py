"""Which of ndweave's `ErrorKind`s stands for each exception that a reference raises."""

import re


class NumberError(ValueError):
    """A number is not allowed. A reference's plain `ValueError` means that shapes don't fit."""


# The first row that matches `operation exception: message` gives the kind.
KINDS = {
    # Where a reference is composed of other calls, its exception may be about one of those.
    r"^(matrix_transpose|lanes) |^column .*too many indices": "Axis",
    r"^(concat|append_bias) .*zero-dimensional|^vecdot .*enough dimensions": "Axis",
    r"^(rot90|maxout|Scaler::\w+) .*(Axes|by zero|tuple index)": "Shape",
    r"^(filter|set_filtered) .*too many indices": "Shape",
    r"^einsum .*(more dimensions|too many subscripts)": "Shape",
    r"^top_k IndexError": "Value",
    r"AxisError|repeated.axis|duplicate axes|[Aa]xes.*(out of range|different|don't match)": "Axis",
    r"^(?!AdaGrad).* IndexError: (tuple|list) index": "Axis",
    r"LinAlgError: (Last|Incompatible)": "Shape",
    r"LinAlgError": "LinAlg",
    r"must be of integer": "DType",
    r"boolean index|shape mismatch|len\(\) of unsized": "Shape",
    r"IndexError": "Index",
    r"not 'complex'|NumberError|OverflowError|ZeroDivisionError": "Value",
    r"TypeError": "DType",
    r"negative elements|FFT data points|data points|Quantiles|feature range|infinity|NaN": "Value",
    r"must be positive|monotonically|larger than min|not finite|^arange|n_components": "Value",
    r"einstein sum|negative integer powers|at least one array": "Value",
    r"stride should|positive stride|expected stride.*stride=\[1, 1, 1\]|dilation|positive groups|pad should": "Value",
    r"ValueError": "Shape",
}


def kind_of(operation: str, error: Exception) -> str:
    text = f"{operation} {type(error).__name__}: {error}"
    return next(kind for pattern, kind in KINDS.items() if re.search(pattern, text))
