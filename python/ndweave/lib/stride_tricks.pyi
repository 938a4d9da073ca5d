"""Made by `tools/stubs.py` from `_table.py`."""

# ruff: noqa
# fmt: off
import builtins
from typing import Any

from ndweave._native import Array as _Array
def as_strided(x: Any, shape: Any = ..., strides: Any = ..., subok: Any = ..., writeable: Any = ...) -> _Array: ...
def sliding_window_view(x: Any, window_shape: Any, axis: Any = ..., *, subok: Any = ..., writeable: Any = ...) -> _Array: ...
