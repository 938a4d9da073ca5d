"""NumPy's functions on arrays whose operations are fused into vectorised, threaded passes.

`import ndweave as np` runs a NumPy program. This is also a namespace of the Python Array API standard,
with gradients, files and signals added. `_table.py` lists the names.
"""

import numpy as _numpy

from . import _clients, _methods, _table, fft, learn, lib, linalg, random, signal, sparse

_table.fill(globals())
__all__ += ["__array_api_version__", "fft", "learn", "lib", "linalg", "random", "signal", "sparse"]  # noqa: F821
__array_api_version__ = _methods.API_VERSIONS[-1]


def __getattr__(name: str) -> object:
    """NumPy's other submodules, such as `testing`, as they are."""
    if name.startswith("_") or name in _table.LEFT_OUT or name not in _numpy.__all__:
        raise AttributeError(f"module 'ndweave' has no attribute {name!r}")
    return getattr(_numpy, name)


_clients.watch()
