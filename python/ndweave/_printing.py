"""Arrays as text. NumPy writes it, so that its print options apply."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._native import Array, Scalar, bfloat16


def _written(x: Array, write: Callable[[Any], str]) -> str:
    options, shown = np.get_printoptions(), _native.stop_gradient(x)
    edge = options["edgeitems"]
    if x.size <= options["threshold"] or edge < 1:
        return write(np.asarray(shown)[()] if isinstance(x, Scalar) else np.asarray(shown))
    # Only the corners are computed, with one more entry to be left out between them.
    for axis, length in enumerate(x.shape):
        if length > 2 * edge + 1:
            shown = shown._take([*range(edge + 1), *range(-edge, 0)], axis)
    with np.printoptions(threshold=0):
        return write(np.asarray(shown)).replace(f"shape={shown.shape}", f"shape={x.shape}")


def to_str(x: Array) -> str:
    return x._text() if x.dtype is bfloat16 else _written(x, str)


def to_repr(x: Array) -> str:
    if x.dtype is bfloat16:
        text = f"array({x._text()}, dtype=bfloat16)".replace("\n", "\n      ")
    else:
        text = _written(x, repr)
    return (
        text
        if x.device == "cpu" or not text.endswith(")")
        else f"{text[:-1]}, device={x.device!r})"
    )
