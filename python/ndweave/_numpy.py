"""NumPy's functions on our arrays, which Dask and xarray call by NumPy's names.

Those below are computed by ndweave, and give its arrays. For any other function or argument,
NumPy gets the values and does the work, as it would for an object without these hooks.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from inspect import Signature, signature
from typing import Any

import numpy as np

from . import _creation, _elementwise, _native, _ordering, _products, fft, linalg
from . import _manipulation as shapes
from . import _statistics as stats
from ._conversion import asarray
from ._dtypes import result_type
from ._native import Array
from ._types import ArrayLike, Axes, DTypeLike, Lengths

Function = Callable[..., Any]


# These are the methods too, so they take their arguments as NumPy's do.
def sum(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return stats.sum(a, axis=axis, dtype=dtype, keepdims=keepdims)


def prod(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return stats.prod(a, axis=axis, dtype=dtype, keepdims=keepdims)


def mean(
    a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    return asarray(stats.mean(asarray(a, dtype=dtype), axis=axis, keepdims=keepdims), dtype=dtype)


def _spread(function: Function) -> Function:
    def method(
        a: Array,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        return function(asarray(a, dtype=dtype), axis=axis, correction=ddof, keepdims=keepdims)

    return method


def _reduction(function: Function) -> Function:
    def method(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Any:
        return function(a, axis=axis, keepdims=keepdims)

    return method


def _scan(function: Function) -> Function:
    def method(a: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Any:
        return function(shapes.ravel(a) if axis is None else a, axis=axis, dtype=dtype)

    return method


def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    [i], [j] = shapes.axes_of(axis1, a.ndim), shapes.axes_of(axis2, a.ndim)
    return a._permute([{i: j, j: i}.get(k, k) for k in range(a.ndim)])


def transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    return a._permute(range(a.ndim)[::-1] if axes is None else axes)


def _full_like(
    a: Array, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, shape: Lengths | None = None
) -> Array:
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return _creation.full(shape, fill_value, dtype=dtype, device=a.device)


def _filled_like(value: int) -> Function:
    # Neither of the last two means anything for our arrays.
    return lambda a, dtype=None, order="K", subok=True, shape=None: _full_like(
        a, value, dtype, shape=shape
    )


def _skipping_nan(function: Function, neutral: int) -> Function:
    def skipping(
        a: Array, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Any:
        if a.dtype.kind in "fc":
            a = _elementwise.where(_elementwise.isnan(a), neutral, a)
        return function(a, axis, dtype, keepdims=keepdims)

    return skipping


METHODS: dict[str, Function] = {
    "sum": sum,
    "prod": prod,
    "mean": mean,
    "var": _spread(stats.var),
    "std": _spread(stats.std),
    "max": _reduction(stats.max),
    "min": _reduction(stats.min),
    "argmax": _reduction(stats.argmax),
    "argmin": _reduction(stats.argmin),
    "all": _reduction(stats.all),
    "any": _reduction(stats.any),
    "cumsum": _scan(stats.cumulative_sum),
    "cumprod": _scan(stats.cumulative_prod),
    "argsort": lambda a, axis=-1: _ordering.argsort(
        shapes.ravel(a) if axis is None else a, axis=axis or 0
    ),
    "clip": lambda a, min=None, max=None: _native.clip(a, min, max),
    "dot": lambda a, b: _native.dot(a, b),
    "nonzero": _ordering.nonzero,
    "ravel": shapes.ravel,
    "repeat": lambda a, repeats, axis=None: shapes.repeat(a, repeats, axis=axis),
    "squeeze": shapes.squeeze,
    "swapaxes": swapaxes,
    "take": lambda a, indices, axis=None: shapes.take(a, indices, axis=axis),
}

FUNCTIONS: dict[Function, Function] = {
    **{getattr(np, name): method for name, method in METHODS.items()},
    np.amax: METHODS["max"],
    np.amin: METHODS["min"],
    np.broadcast_arrays: shapes.broadcast_arrays,
    np.broadcast_to: lambda array, shape, subok=False: shapes.broadcast_to(array, shape),
    np.concatenate: lambda arrays, axis=0: shapes.concat(arrays, axis=axis),
    np.copy: lambda a: +a,
    np.count_nonzero: _reduction(stats.count_nonzero),
    np.diff: lambda a, n=1, axis=-1: stats.diff(a, n=n, axis=axis),
    np.empty_like: _filled_like(0),
    np.expand_dims: shapes.expand_dims,
    np.flip: lambda m, axis=None: shapes.flip(m, axis=axis),
    np.full_like: _full_like,
    np.imag: _elementwise.imag,
    np.moveaxis: lambda a, source, destination: shapes.moveaxis(a, source, destination),
    np.nanprod: _skipping_nan(prod, 1),
    np.nansum: _skipping_nan(sum, 0),
    np.ndim: lambda a: a.ndim,
    np.ones_like: _filled_like(1),
    np.outer: lambda a, b: linalg.outer(shapes.ravel(a), shapes.ravel(b)),
    np.real: _elementwise.real,
    np.reshape: shapes.reshape,
    np.result_type: result_type,
    np.roll: lambda a, shift, axis=None: shapes.roll(a, shift, axis=axis),
    np.shape: lambda a: a.shape,
    np.sort: lambda a, axis=-1: _ordering.sort(
        shapes.ravel(a) if axis is None else a, axis=axis or 0
    ),
    np.stack: lambda arrays, axis=0: shapes.stack(arrays, axis=axis),
    np.take_along_axis: lambda arr, indices, axis=-1: shapes.take_along_axis(
        arr, indices, axis=axis
    ),
    np.tensordot: lambda a, b, axes=2: _products.tensordot(a, b, axes=axes),
    np.tile: shapes.tile,
    np.transpose: transpose,
    np.where: _elementwise.where,
    np.zeros_like: _filled_like(0),
    np.fft.fft: lambda a, n=None, axis=-1, norm=None: fft.fft(a, n=n, axis=axis, norm=norm),
    np.fft.ifft: lambda a, n=None, axis=-1, norm=None: fft.ifft(a, n=n, axis=axis, norm=norm),
    np.fft.irfft: lambda a, n=None, axis=-1, norm=None: fft.irfft(a, n=n, axis=axis, norm=norm),
    np.fft.rfft: lambda a, n=None, axis=-1, norm=None: fft.rfft(a, n=n, axis=axis, norm=norm),
    np.linalg.qr: lambda a: linalg.qr(a),
    np.linalg.svd: lambda a, full_matrices=True: linalg.svd(a, full_matrices=bool(full_matrices)),
    **{
        getattr(np.linalg, name): getattr(linalg, name)
        for name in ("cholesky", "det", "eigh", "eigvalsh", "inv", "solve")
    },
}

# NumPy 2 has the standard's names too, some of them as aliases.
UFUNCS: dict[np.ufunc, Function] = {
    np.matmul: _products.matmul,
    **{
        ufunc: function
        for name, function in vars(_elementwise).items()
        if isinstance(ufunc := getattr(np, name, None), np.ufunc)
    },
}
# NumPy keeps an integer's dtype here.
del UFUNCS[np.reciprocal]

_signature: Callable[[Function], Signature] = cache(signature)


def to_numpy(thing: Any) -> Any:
    """`thing` with NumPy's arrays in place of ours."""
    if isinstance(thing, Array):
        return np.asarray(thing)
    if type(thing) in (list, tuple):
        return type(thing)(map(to_numpy, thing))
    return {key: to_numpy(value) for key, value in thing.items()} if type(thing) is dict else thing


def _is_plain(thing: Any) -> bool:
    """Whether `thing` loses nothing as one of our arrays, or is no array at all."""
    if isinstance(thing, np.ndarray | np.generic):
        is_special = isinstance(thing, np.ndarray) and type(thing) not in (np.ndarray, np.memmap)
        return not is_special and thing.dtype.kind in "biufc" and thing.dtype.char not in "gG"
    return not isinstance(thing, list | tuple) or all(map(_is_plain, thing))


def _takes(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    try:
        _signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return _is_plain([*args, *kwargs.values()])


def array_function(
    self: Array,
    func: Function,
    types: Collection[type],
    args: Sequence[Any],
    kwargs: dict[str, Any],
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    given = {k: v for k, v in kwargs.items() if not (k == "out" and v is None)}
    if func in FUNCTIONS and _takes(FUNCTIONS[func], args, given):
        return FUNCTIONS[func](*args, **given)
    # Called by its public name, it would come back here if an array were hidden in a container.
    return getattr(func, "__wrapped__", func)(*to_numpy(args), **to_numpy(kwargs))


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    outputs = kwargs.get("out", ())
    for operand in (*inputs, *outputs):
        if hasattr(operand, "__array_ufunc__") and not isinstance(operand, Array | np.ndarray):
            return NotImplemented
    is_ours = method == "__call__" and ufunc in UFUNCS and kwargs.keys() <= {"dtype", "out"}
    if not (is_ours and _is_plain(inputs) and all(isinstance(out, Array) for out in outputs)):
        if method == "at" and isinstance(inputs[0], Array):
            raise TypeError(f"{ufunc.__name__}.at cannot write to an ndweave array")
        return getattr(ufunc, method)(*to_numpy(inputs), **to_numpy(kwargs))
    dtype = kwargs.get("dtype")
    # A comparison's `dtype` is that of its result alone.
    if dtype is not None and np.dtype(dtype).kind != "b":
        inputs = tuple(asarray(x, dtype=dtype) for x in inputs)
    result = asarray(UFUNCS[ufunc](*inputs), dtype=dtype)
    for out in outputs:
        out._keep(result)
        return out
    return result
