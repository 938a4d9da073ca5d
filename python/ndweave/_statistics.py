"""Spreads, quantiles, covariances and histograms."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._conversion import astype
from ._creation import full_like
from ._dtypes import dtype_named, float32, result_type
from ._elementwise import held, isnan, settled
from ._errors import Unsupported
from ._manipulation import atleast_2d, axes_of, concat, ravel, squeeze
from ._native import Array, asarray, select
from ._types import ArrayLike, Axes, DTypeLike


def _is_count(correction: float) -> bool:
    return 0 <= correction < 2**63 and float(correction).is_integer()


def _widened(x: Array) -> Array:
    """`x`, with half floats as `float32`, which has room for a count or a scale."""
    return asarray(x, dtype=result_type(x, float32)) if x.dtype.kind == "f" else x


def _corrected(
    spread: Callable[[Array, Axes, bool, int], Array],
    power: float,
    x: Array,
    axis: Axes,
    correction: float,
    keepdims: bool,
) -> Array:
    """`spread`, which is the variance to this `power`, for a correction that is no count."""
    count = math.prod(x.shape[k] for k in axes_of(axis, x.ndim))
    divisor = count - float(correction)
    ratio = math.inf if divisor <= 0 else count / divisor
    result: Array = spread(_widened(x), axis, keepdims, 0) * ratio**power
    return astype(result, x.dtype, copy=False) if x.dtype.kind == "f" else result


def _spread(
    native: Callable[[Array, Axes, bool, int], Array], power: float | None, doc: str
) -> Callable[..., Array]:
    """`power` is that of the variance, unless the number of values differs from lane to lane."""

    def spread(
        a: ArrayLike,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        correction: float | None = None,
    ) -> Array:
        if correction is not None and ddof != 0:
            raise ValueError("ddof and correction can't be provided simultaneously.")
        x, lost = held(a), ddof if correction is None else correction
        if dtype is not None:
            if dtype_named(dtype).kind != "f" or x.dtype.kind == "c":
                raise Unsupported(f"it is to be computed in {dtype_named(dtype)}")
            return astype(
                spread(asarray(x, result_type(x, dtype)), axis, ddof=lost, keepdims=keepdims),
                dtype,
                copy=False,
            )
        if _is_count(lost):
            return native(x, axis, bool(keepdims), int(lost))
        if power is None:
            raise Unsupported("the correction is no count")
        return _corrected(native, power, x, axis, lost, bool(keepdims))

    spread.__doc__ = doc
    return spread


var = _spread(
    _native.var,
    1.0,
    "The variance, whose divisor is the number of values less `ddof`, or `correction`.",
)
std = _spread(_native.deviation, 0.5, "The square root of `var`.")
nanvar = _spread(_native.nanvar, None, "`var` of the values that are not NaN.")
nanstd = _spread(_native.nanstd, None, "`std` of the values that are not NaN.")


def without_nan(a: ArrayLike, neutral: bool) -> Array:
    a = held(a)
    return select(isnan(a), neutral, a) if a.dtype.kind in "fc" else a


def nansum(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """`sum`, with NaN counting as 0."""
    return _native.sum(without_nan(a, False), axis, dtype, keepdims=keepdims)


def nanprod(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """`prod`, with NaN counting as 1."""
    return _native.prod(without_nan(a, True), axis, dtype, keepdims=keepdims)


def nanmean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """`mean` of the values that are not NaN."""
    if dtype is not None and dtype_named(dtype).kind not in "fc":
        raise Unsupported(f"it is to be computed in {dtype_named(dtype)}")
    return _native.nanmean(asarray(a, dtype), axis, bool(keepdims))


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The mean with `weights`, which have the shape of `a` or of `axis`. If `returned`, their sums too."""
    x = asarray(a)
    if weights is None:
        mean = _native.mean(x, axis, keepdims=keepdims)
        return (
            (mean, settled(full_like(mean, x.size / mean.size))) if returned and mean.size else mean
        )
    w, axes = asarray(weights, device=x.device), axes_of(axis, x.ndim)
    if w.shape != x.shape:
        if len(axes) != 1 or axis is None or w.shape != (x.shape[axes[0]],):
            raise Unsupported("the weights are not along one axis")
        w = w[(..., *[None] * (x.ndim - axes[0] - 1))]
    mean = _native.average(x, w, axis, bool(keepdims))
    if returned or not _native.all(mean * 0 == 0):
        totals = _native.sum(asarray(w, mean.dtype)._broadcast(x.shape), axis, keepdims=keepdims)
        if _native.any(totals == 0):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        return (mean, totals) if returned else mean
    return mean


def _quantiles(
    native: Callable[[ArrayLike, ArrayLike, Axes, bool], Array], whole: int, doc: str
) -> Callable[..., Array]:
    def quantiles(a: ArrayLike, q: Any, axis: Axes = None, *, keepdims: bool = False) -> Array:
        x = held(a)
        if x.dtype.kind in "bc" or (
            whole == 1 and x.dtype.kind != "f" and held(q).dtype.kind != "f"
        ):
            raise Unsupported("nothing is to be interpolated")
        shares = q if type(q) in (int, float) else asarray(q, device=x.device)
        if not _native.all((shares >= 0) & (shares <= whole)):
            raise ValueError(
                f"{'Quantiles' if whole == 1 else 'Percentiles'} must be in the range [0, {whole}]"
            )
        return native(x, shares / whole, axis, bool(keepdims))

    quantiles.__doc__ = doc
    return quantiles


quantile = _quantiles(
    _native.quantile,
    1,
    "The values that lie the fractions `q` of the way through the sorted values.",
)
percentile = _quantiles(_native.quantile, 100, "`quantile`, with `q` in hundredths.")
nanquantile = _quantiles(_native.nanquantile, 1, "`quantile` of the values that are not NaN.")
nanpercentile = _quantiles(_native.nanquantile, 100, "`percentile` of the values that are not NaN.")


def _variables(m: ArrayLike, y: ArrayLike | None, rowvar: bool) -> Array:
    """A row for each variable."""
    parts = [asarray(x) for x in (m, y) if x is not None]
    if any(x.ndim > 2 or not x.size or (x.ndim == 2 and len(x) == 1 and not rowvar) for x in parts):
        raise Unsupported("the variables are not in a table")
    rows = [atleast_2d(x if rowvar else x.T) for x in parts]
    return rows[0] if y is None else concat(rows, 0)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Array:
    """The covariance of each variable with each. They are the rows of `m` and `y`, or else the columns."""
    if ddof is not None and not _is_count(ddof):
        raise Unsupported("the correction is no count")
    return squeeze(_native.cov(_variables(m, y, rowvar), int(not bias if ddof is None else ddof)))


def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True) -> Array:
    """Pearson's correlation of each variable with each, as for `cov`."""
    return settled(squeeze(_native.corrcoef(_variables(x, y, rowvar))))


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How many elements are 0, 1 and so on, or the sums of their `weights`."""
    x = asarray(x)
    if x.ndim != 1 or (weights is not None and asarray(weights).shape != x.shape):
        raise Unsupported("they are not vectors of one length")
    return _native.bincount(x, weights, minlength)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that holds each element. A bin holds its lower edge, or if `right` its upper one."""
    return _native.digitize(x, bins, "right" if right else "left")


def _bins(bins: Any, range: Sequence[float] | None, x: Array) -> Any:
    if isinstance(bins, str):
        raise Unsupported("a rule is to choose the bins")
    if (
        range is not None
        and x.dtype.kind == "f"
        and any(getattr(end, "itemsize", 0) > x.itemsize for end in range)
    ):
        raise Unsupported("the range is finer than the values")
    if asarray(bins).ndim:
        return asarray(bins, device=x.device)
    return bins, None if range is None else tuple(map(float, range))


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count, the weight or the `density` in each of some bins, and their edges."""
    x = asarray(a)
    counts, edges = _native.histogram(x, _bins(bins, range, x), weights)
    return counts / asarray(_native.diff(edges, 1, 0), float) / _native.sum(
        counts
    ) if density else counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """As `histogram`, for points in a grid. A row is a bin of `x`."""
    x, y, ranges = asarray(x), asarray(y), [None, None] if range is None else range
    each = (
        bins
        if isinstance(bins, Sequence | Array) and getattr(bins, "ndim", 1) != 0 and len(bins) == 2
        else [bins, bins]
    )
    if (
        x.ndim != 1
        or len(ranges) != 2
        or x.dtype != y.dtype
        or (not isinstance(bins, Sequence | Array | int))
    ):
        raise Unsupported("the points are not two vectors of one dtype")
    found = _native.histogram2d(
        x, y, _bins(each[0], ranges[0], x), _bins(each[1], ranges[1], y), weights
    )
    counts, areas = (
        asarray(found[0], float),
        ravel(_native.diff(found[1], 1, 0))[:, None] * _native.diff(found[2], 1, 0),
    )
    return counts / areas / _native.sum(counts) if density else counts, found[1], found[2]


def softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`. Large values don't overflow."""
    return _native.softmax(x, axis)


def log_softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    return _native.log_softmax(x, axis)


def standardize(x: ArrayLike, /, axis: Axes = -1, *, eps: float = 0.0) -> Array:
    """`(x - mean) / sqrt(var + eps)` along `axis`: the core of layer norm."""
    return _native.standardize(x, axis, eps)
