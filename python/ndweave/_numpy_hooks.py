"""What NumPy's functions do with our arrays. Dask and xarray call them by NumPy's names.

Those in `_numpy_names` are computed by ndweave, and give its arrays. For any other function or
argument, NumPy gets the values and does the work, as it would for an object without these hooks.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from inspect import Signature, signature
from typing import Any

import numpy as np

from ._conversion import asarray
from ._dtypes import dtype_named
from ._native import Array
from ._numpy_names import FUNCTIONS, UFUNCS, Function

# These write to their first argument.
WRITERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}

_signature: Callable[[Function], Signature] = cache(signature)


def _in_numpy(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], writes_first: bool
) -> Any:
    """Calls NumPy's own `function`. An array that it writes to is copied there and back."""
    out = kwargs.get("out", ())
    targets = [*(out if isinstance(out, tuple) else [out]), *args[:writes_first]]
    copies = {id(x): (x, np.array(x)) for x in targets if isinstance(x, Array)}

    def convert(thing: Any) -> Any:
        if isinstance(thing, Array):
            return copies[id(thing)][1] if id(thing) in copies else np.asarray(thing)
        return type(thing)(map(convert, thing)) if type(thing) in (list, tuple) else thing

    result = function(*map(convert, args), **{name: convert(x) for name, x in kwargs.items()})
    for target, written in copies.values():
        target[...] = written
    return next((target for target, written in copies.values() if written is result), result)


def _is_plain(thing: Any) -> bool:
    """Whether `thing` loses nothing as one of our arrays, or is no array at all."""
    if isinstance(thing, np.ndarray | np.generic):
        is_special = isinstance(thing, np.ndarray) and type(thing) not in (np.ndarray, np.memmap)
        return not is_special and _is_ours(thing.dtype)
    return not isinstance(thing, list | tuple) or all(map(_is_plain, thing))


def _is_ours(dtype: Any) -> bool:
    try:
        return dtype_named(dtype) is not None
    except TypeError:
        return False


def _can_compute_in(dtype: Any, operands: Sequence[Any]) -> bool:
    """Whether NumPy's `dtype=` means no more than to cast these operands first."""
    if dtype is None:
        return True
    kinds = [asarray(x).dtype.kind for x in operands]
    return _is_ours(dtype) and all(
        "buifc".index(k) <= "buifc".index(dtype_named(dtype).kind) for k in kinds
    )


def array_function(
    self: Array,
    func: Function,
    types: Collection[type],
    args: Sequence[Any],
    kwargs: dict[str, Any],
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    given = {k: v for k, v in kwargs.items() if not (k in ("out", "dtype") and v is None)}
    if func in FUNCTIONS and _is_plain([*args, *given.values()]):
        # NumPy may take an argument, or a type of one, that we refuse.
        with suppress(TypeError):
            dtype = _signature(FUNCTIONS[func]).bind(*args, **given).arguments.get("dtype")
            arrays = [x for x in (self, *args) if isinstance(x, Array | np.ndarray)]
            if _can_compute_in(dtype, [] if func.__name__.endswith("_like") else arrays):
                return FUNCTIONS[func](*args, **given)
    # Called by its public name, it would come back here if an array were hidden in a container.
    return _in_numpy(getattr(func, "__wrapped__", func), args, kwargs, func in WRITERS)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    outputs, dtype = kwargs.get("out", ()), kwargs.get("dtype")
    for operand in (*inputs, *outputs):
        if hasattr(operand, "__array_ufunc__") and not isinstance(operand, Array | np.ndarray):
            return NotImplemented
    result = None
    if (
        method == "__call__"
        and ufunc in UFUNCS
        and kwargs.keys() <= {"dtype", "out"}
        and all(isinstance(out, Array) for out in outputs)
        and _is_plain(inputs)
    ):
        with suppress(TypeError):
            if dtype is None:
                result = UFUNCS[ufunc](*inputs)
            elif _can_compute_in(dtype, inputs):
                result = UFUNCS[ufunc](*(asarray(x, dtype=dtype) for x in inputs))
    if result is None or (dtype is not None and result.dtype is not dtype_named(dtype)):
        return _in_numpy(getattr(ufunc, method), inputs, kwargs, method == "at")
    if not outputs:
        return result
    outputs[0]._keep(result._broadcast(outputs[0].shape))
    return outputs[0]
