"""Universal functions: NumPy's options and methods around an element-wise operation."""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, wraps
from inspect import Signature, signature
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._creation import arange
from ._dispatch import BAD_VALUES, Args, Function, Keywords, Native
from ._dtypes import dtype_named, result_type
from ._errors import Unsupported
from ._fallback import in_numpy
from ._manipulation import axes_of, moveaxis
from ._native import Array, Operation, asarray, is_foreign, select
from ._types import ArrayLike, Axes, DTypeLike

# The reductions and the scans that have kernels of their own, by the names of their ufuncs.
REDUCTIONS: dict[str, Native] = {
    "add": _native.sum,
    "multiply": _native.prod,
    "maximum": _native.max,
    "minimum": _native.min,
    "fmax": _native.nanmax,
    "fmin": _native.nanmin,
    "logical_and": _native.all,
    "logical_or": _native.any,
}
SCANS: dict[str, Callable[[Array, int], Array]] = {
    "add": _native.cumsum,
    "multiply": _native.cumprod,
    "maximum": _native.cummax,
    "minimum": _native.cummin,
    "logical_and": lambda x, axis: _native.cummin(asarray(x, bool), axis),
    "logical_or": lambda x, axis: _native.cummax(asarray(x, bool), axis),
}
# The others whose operands can be combined in any order.
REORDERABLE = (
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "gcd",
    "hypot",
    "logaddexp",
    "logaddexp2",
    "logical_xor",
)
KINDS = "buifc"


def _method(native: Native) -> Native:
    """Leaves to NumPy's method of the same name what `native` refuses."""

    @wraps(native)
    def method(self: "Ufunc", *args: Any, **kwargs: Any) -> Any:
        if self._native and not (
            self._is_suspended or self.signature or any(map(is_foreign, args))
        ):
            with suppress(TypeError, *BAD_VALUES):
                return native(self, *args, **kwargs)
        name = native.__name__
        return in_numpy(f"{self._path}.{name}", getattr(self._theirs, name), args, kwargs)

    return method


def _written(result: Array, out: Any) -> Array:
    """`result`, or the `out` of a method once that holds it."""
    (out,) = out if isinstance(out, tuple) else (out,)
    if out is None:
        return result
    if type(out) is not Array or (out.shape, out.dtype) != (result.shape, result.dtype):
        raise Unsupported("`out` is not just like the result")
    out[...] = result
    return out


class Ufunc(Function):
    """An element-wise function, with the options and the methods of a NumPy ufunc."""

    signature: str | None
    _native: Any

    def __new__(cls, path: str, theirs: Any, native: Native | None) -> Self:
        return _native.Function.__new__(cls, path, native, theirs.nin, True)

    def __init__(self, path: str, theirs: Any, native: Native | None) -> None:
        super().__init__(path, theirs, native)
        self.__doc__ = theirs.__doc__
        self.nin, self.nout, self.signature = theirs.nin, theirs.nout, theirs.signature

    def __getattr__(self, name: str) -> Any:
        if name in ("identity", "nargs", "ntypes", "resolve_dtypes", "types"):
            return getattr(self._theirs, name)
        raise AttributeError(f"a ufunc has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    @cached_property
    def __signature__(self) -> Signature:
        try:
            return signature(self._theirs)
        except ValueError:
            return signature(self._with_options)

    def _again(self, args: Args, kwargs: Keywords) -> Any:
        if len(args) == self.nin and not kwargs:
            return NotImplemented
        outs: Keywords = {"out": args[self.nin :]} if len(args) > self.nin else {}
        return self._with_options(*args[: self.nin], **outs, **kwargs)

    def _with_options(
        self,
        *inputs: Any,
        out: Any = None,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
        **options: Any,
    ) -> Any:
        outs = out if isinstance(out, tuple) else (None,) * self.nout if out is None else (out,)
        is_plain = len(outs) == self.nout and all(x is None or type(x) is Array for x in outs)
        if self._native is None or len(inputs) != self.nin or not is_plain:
            return NotImplemented
        if (
            casting not in ("same_kind", "unsafe")
            or order not in ("K", "C")
            or (self.signature and where is not True)
        ):
            return NotImplemented
        if dtype is not None:
            inputs = tuple(_cast(x, dtype, casting) for x in inputs)
        results = self._native(*inputs, **options)
        results = results if self.nout > 1 else (results,)
        if dtype is not None and results[0].dtype is not dtype_named(dtype):
            return NotImplemented
        if where is not True and (where := asarray(where)).dtype.kind != "b":
            raise TypeError(f"`where` must be of bool, not {where.dtype}")
        pairs = [*zip(results, outs, strict=True)]
        if casting != "unsafe" and any(
            o is not None and KINDS.index(r.dtype.kind) > KINDS.index(o.dtype.kind)
            for r, o in pairs
        ):
            return NotImplemented
        if self.signature and any(o is not None and o.shape != r.shape for r, o in pairs):
            return NotImplemented
        # Nothing but its own output may hold a result, or a write in place would have to copy.
        del results, inputs
        done = tuple(_deliver(*pairs.pop(0), where) for _ in outs)
        return done if self.nout > 1 else done[0]

    @_method
    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: ArrayLike = True,
    ) -> Array:
        """Combines the elements along `axis`, from `initial` on and without those that `where` leaves out."""
        x, name = asarray(array, dtype), self._theirs.__name__
        if (
            x.size == 0
            or x.ndim == 0
            or (name not in REDUCTIONS and self._native(x[:0], x[:0]).dtype != x.dtype)
        ):
            raise Unsupported("there is nothing to reduce, or the dtype would change")
        if where is not True:
            if (neutral := initial if self.identity is None else self.identity) is None or asarray(
                where
            ).dtype.kind != "b":
                raise Unsupported("a mask needs an identity")
            x = select(asarray(where)._broadcast(x.shape), x, asarray(neutral).astype(x.dtype))
        if name in REDUCTIONS:
            options = {"dtype": dtype} if name in ("add", "multiply") else {}
            result = REDUCTIONS[name](x, axis, keepdims=keepdims, **options)
        else:
            result = self._folded(x, axes_of(axis, x.ndim), keepdims, name in REORDERABLE)
        if (initial is not None and name not in (*REDUCTIONS, *REORDERABLE)) or (
            dtype is not None and result.dtype != dtype_named(dtype)
        ):
            raise Unsupported("the order or the dtype is NumPy's to decide")
        return _written(
            result if initial is None else self._native(asarray(initial, result.dtype), result), out
        )

    def _folded(
        self, x: Array, axes: tuple[int, ...], keepdims: bool, is_reorderable: bool
    ) -> Array:
        rest = [n for k, n in enumerate(x.shape) if k not in axes]
        shape = [1 if k in axes else n for k, n in enumerate(x.shape)] if keepdims else rest
        rows = moveaxis(x, axes, range(len(axes)))._reshape((-1, *rest), True)
        if is_reorderable:
            # The identity goes in first, as it turns a lone element into a magnitude for some.
            spare = asarray(self.identity).astype(x.dtype)
            while (half := len(rows) // 2) > 0:
                spare = self._native(spare, rows[-1]) if len(rows) % 2 else spare
                rows = self._native(rows[:half], rows[half : 2 * half])
            result = self._native(spare, rows)
        elif len(axes) == 1 and isinstance(self._native, Operation):
            result = rows[:1].copy()
            self._native.at(result, _native.zeros(len(rows) - 1, int, device=x.device), rows[1:])
        else:
            raise Unsupported("the order matters")
        folded: Array = +result._reshape(shape, True)
        return folded

    @_method
    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Each element along `axis`, combined with all before it."""
        x, name = asarray(array, dtype), self._theirs.__name__
        if (
            name not in SCANS
            or x.ndim == 0
            or (result := SCANS[name](x, axis)).dtype
            != (result.dtype if dtype is None else x.dtype)
        ):
            raise Unsupported("it has no scan in this dtype")
        return _written(result, out)

    @_method
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Array:
        """Reduces the run of `axis` from each of `indices` up to the next."""
        x, starts = asarray(array, dtype), asarray(indices)
        if dtype is None and self._theirs in (np.add, np.multiply):
            x = asarray(x, _native.sum(x[:0] if x.ndim else x).dtype)
        rows = moveaxis(x, normalize_axis_index(axis, x.ndim), 0) if x.ndim else x
        are_rising = (
            starts.ndim == 1
            and starts.size
            and starts[0] >= 0
            and _native.all(starts[1:] > starts[:-1])
        )
        if not (
            x.ndim
            and are_rising
            and starts.dtype.kind == "i"
            and isinstance(self._native, Operation)
        ):
            raise Unsupported("the runs overlap")
        result, goes_on = (
            rows._take(starts, 0).copy(),
            arange(len(rows), device=x.device) > starts[0],
        )
        goes_on[starts] = False
        runs = _native.cumsum(~goes_on, 0) - (starts[0] + 1)
        self._native.at(result, runs[goes_on], rows[goes_on])
        return _written(+moveaxis(result, 0, axis), out)

    @_method
    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        """The function of each element of `a` with each of `b`."""
        a, b = asarray(a), asarray(b)
        if self.nin != 2:
            raise Unsupported("it takes two operands")
        return self(a[(..., *[None] * b.ndim)], b, **options)

    @_method
    def at(self, a: Array, indices: Any, b: ArrayLike, /) -> None:
        """Applies the function to `a[indices]` and `b` in place, once for each time that an index occurs."""
        if type(a) is not Array or not isinstance(self._native, Operation) or self.nin != 2:
            raise Unsupported("it has no loop of its own")
        if result_type(a, b if isinstance(b, int | float | complex) else asarray(b)) != a.dtype:
            raise Unsupported("each step would be rounded")
        operation = self._native
        if self._theirs is np.subtract and a.dtype.kind in "fc":
            operation, b = (
                Operation("add"),
                -b if isinstance(b, int | float | complex) else -asarray(b),
            )
        key = indices if isinstance(indices, tuple) else (indices,)
        lists = [
            asarray(item, device=a.device)
            for item in key
            if isinstance(item, Array | np.ndarray | list | int)
        ]
        are_lists = 0 < len(lists) == len(key) <= a.ndim and all(
            x.dtype.kind in "iu" for x in lists
        )
        if not are_lists:
            lengths, positions = a.shape, arange(a.size, device=a.device).reshape(a.shape)[indices]
        elif len(lists) == 1 and a._is_whole():
            return operation.at(a, lists[0], b)
        else:
            lengths = a.shape[: len(lists)]
            positions = _native.ravel_multi_index([*map(_from_start, lists, lengths)], lengths)
        if a._is_whole():
            return operation.at(
                a._reshape((math.prod(lengths), *a.shape[len(lengths) :]), False), positions, b
            )
        # Otherwise only the slices that change are read and written.
        touched, _, turns, _ = _native.unique_all(positions)
        slices = a[points := tuple(_native.unravel_index(touched, lengths))]
        operation.at(slices, turns, b)
        a[points] = slices
        return None


def _from_start(indices: Array, length: int) -> Array:
    if _native.any(outside := (indices < -length) | (indices >= length)):
        raise IndexError(
            f"index {indices[outside][0]} is out of bounds for an axis with size {length}"
        )
    return asarray(indices, int) % length


def _cast(x: Any, dtype: DTypeLike, casting: str) -> Array:
    own = asarray(x)
    kinds = [KINDS.index(own.dtype.kind), KINDS.index(dtype_named(dtype).kind)]
    if casting != "unsafe" and operator.gt(*kinds) and not (type(x) is int and kinds[1]):
        raise TypeError(f"{own.dtype} cannot become {dtype_named(dtype)}")
    return asarray(x if type(x) is int else own, dtype)


def _deliver(result: Array, out: Array | None, where: Any) -> Array:
    """`result` where the mask is true, in `out` if there is one. The rest is as it was, or else zero."""
    if out is None:
        return result if where is True else select(where, result, False)
    result = asarray(result, out.dtype)
    if where is not True:
        result = select(where, result, out)
    out._keep(result if result.shape == out.shape else result._broadcast(out.shape))
    return out
